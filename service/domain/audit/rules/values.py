"""Values that a line can hold and no server writes, in whichever type of event they stand."""

import re
from functools import cache
from typing import get_args

from msgspec.structs import astuple, fields

from service.clock import Instant, is_real
from service.domain.audit.faults import illegal
from service.domain.events.declaration import Unique
from service.domain.events.player import Control
from service.domain.events.records import Event

# A wallet may keep ids in a column that ignores case, hyphens, spaces or the end of a long text.
_is_uuid = re.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").fullmatch


def check_values(event: Event) -> None:
    for name in _times_of(type(event)):
        if (at := getattr(event, name)) and not is_real(at):
            raise illegal(f"There is no such time as {at}.")
    if (ids := event.unique_ids()) and (sent := ids.get(Unique.WALLET_ID)) is not None:
        _check_wallet_id(sent)
    if isinstance(event, Control) and any(isinstance(n, int) and n < 0 for n in astuple(event)):
        raise illegal("A limit is negative.")


def _check_wallet_id(sent: str) -> None:
    if not _is_uuid(sent):
        raise illegal(f"{sent!r} is no lower-case UUID, so a wallet could take it for another id.")


@cache
def _times_of(kind: type[Event]) -> list[str]:
    return [each.name for each in fields(kind) if Instant in (each.type, *get_args(each.type))]
