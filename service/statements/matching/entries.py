"""The two sides of a comparison: the provider's lines, and our transfers."""

from datetime import date, datetime
from typing import Literal

from msgspec import Struct

Direction = Literal["deposit", "withdrawal"]
Status = Literal["completed", "pending", "failed", "reversed"]
Kind = Literal["payment", "refund", "chargeback", "fee", "internal"]


class StatementLine(Struct, frozen=True):
    """One row of a statement.

    `type` is the way that the money went, so the chargeback of a deposit is a withdrawal.
    An `internal` row moves the operator's own money, as a hold or a payout to its bank does.
    `currency` is None unless it differs from the store's.
    """

    row: int
    date: date
    reference: str
    player: str | None
    type: Direction
    amount: int
    kind: Kind = "payment"
    status: Status = "completed"
    currency: str | None = None


class LoggedTransfer(Struct, frozen=True):
    """One deposit or withdrawal, as our log has it."""

    at: datetime
    reference: str
    player: str
    type: Direction
    amount: int
    provider: str | None

    @property
    def date(self) -> date:
        return self.at.date()
