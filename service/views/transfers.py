"""A deposit, withdrawal or adjustment as the API shows it."""

from typing import Literal, TypedDict, cast

from service.clock import Instant
from service.domain.events.player.transfers import Transfer
from service.domain.events.records import Record
from service.views.shapes import shaped

_UNSAID = {"provider": None, "reason": None}


class TransferView(TypedDict):
    seq: int
    at: Instant
    type: Literal["deposit", "withdrawal", "adjustment"]
    amount: int
    reference: str
    provider: str | None
    reason: str | None
    actor: str


def transfer_view(record: Record) -> TransferView:
    kind = cast(Transfer, record.data).counts_as
    return shaped(TransferView, record, record.data, _UNSAID, type=kind)
