"""The two sides of a comparison: a statement's lines, and our transfers or calls to a wallet."""

from datetime import date, datetime
from typing import Literal, Self, get_args

from msgspec import Struct
from msgspec.structs import replace

Direction = Literal["deposit", "withdrawal"]
CallType = Literal["debit", "credit", "rollback"]
Way = Direction | CallType
Status = Literal["completed", "pending", "failed", "reversed"]
Kind = Literal["payment", "refund", "chargeback", "fee", "internal"]
CALLS: tuple[CallType, ...] = get_args(CallType)
UNDONE: tuple[Status, ...] = ("failed", "reversed")


class StatementLine(Struct, frozen=True, cache_hash=True, gc=False):
    """One row of a statement.

    `type` is the way that the money went, so the chargeback of a deposit is a withdrawal.
    An `internal` row moves the operator's own money, as a hold or a payout to its bank does.
    `currency` is None unless it differs from the store's.
    """

    row: int
    date: date
    reference: str
    player: str | None
    type: Way
    amount: int
    kind: Kind = "payment"
    status: Status = "completed"
    currency: str | None = None

    @property
    def is_paid(self) -> bool:
        return self.kind == "payment" and self.status == "completed"

    def undoing(self, paid: "StatementLine", kind: Kind, amount: int, status: Status) -> Self:
        """This row as a refund or chargeback of a payment, which goes the other way."""
        back = "withdrawal" if paid.type == "deposit" else "deposit"
        return replace(self, type=back, kind=kind, amount=amount, status=status)


class LoggedTransfer(Struct, frozen=True, omit_defaults=True, cache_hash=True, gc=False):
    """One deposit, withdrawal or call to a wallet, as our log has it.

    `at` is in the time zone of the comparison. The wallet `refused` a debit that moved nothing.
    What is `booked_by_ops` has the time of its booking, which says little of when the money moved.
    """

    at: datetime
    reference: str
    player: str
    type: Way
    amount: int
    provider: str | None
    refused: bool = False
    booked_by_ops: bool = False

    @property
    def date(self) -> date:
        return self.at.date()
