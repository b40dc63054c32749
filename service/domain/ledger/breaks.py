"""A break: one place where two sources that should agree do not."""

from collections.abc import Iterable
from enum import StrEnum
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from service.domain.markets import Market


class BreakKind(StrEnum):
    PAYOUT_DIFFERS = "payout_differs"
    VERIFICATION_FAILED = "verification_failed"
    BALANCE_DIFFERS = "balance_differs"
    LEDGER_DIFFERS = "ledger_differs"
    TOTAL_DIFFERS = "total_differs"
    CLOSED_DAY_CHANGED = "closed_day_changed"
    STAKE_HELD = "stake_held"
    WALLET_OVERDUE = "wallet_overdue"
    WALLET_ALREADY_CLOSED = "wallet_already_closed"
    WALLET_ANSWERED_LATE = "wallet_answered_late"
    DEPOSIT_TO_RETURN = "deposit_to_return"
    # Of a provider's or a wallet's statement.
    MISSING_IN_LOG = "missing_in_log"
    MISSING_IN_STATEMENT = "missing_in_statement"
    AMOUNT_DIFFERS = "amount_differs"
    PLAYER_DIFFERS = "player_differs"
    DIRECTION_DIFFERS = "direction_differs"
    CURRENCY_DIFFERS = "currency_differs"
    STATUS_DIFFERS = "status_differs"
    DUPLICATE = "duplicate"
    REFUND = "refund"
    CHARGEBACK = "chargeback"
    MORE_MISMATCHES = "more_mismatches"


LEDGER_DAMAGE = {BreakKind.LEDGER_DIFFERS, BreakKind.TOTAL_DIFFERS}
_OWED = {BreakKind.STAKE_HELD, BreakKind.WALLET_OVERDUE, BreakKind.WALLET_ALREADY_CLOSED}
# These breaks describe a state that still holds, so a note from ops does not close them.
LASTING = {BreakKind.BALANCE_DIFFERS, BreakKind.DEPOSIT_TO_RETURN, *LEDGER_DAMAGE, *_OWED}
OF_STATEMENTS = set(list(BreakKind)[list(BreakKind).index(BreakKind.MISSING_IN_LOG) :])


class Break(Struct, frozen=True):
    """`amount` is what the source at fault has above what it should have.

    A break about a total or a closed day names its `market`. One about a player is in theirs.
    """

    kind: BreakKind
    amount: int
    detail: str
    player: str | None = None
    hand: int | None = None
    day: str | None = None
    found_at: str = ""
    id: str = ""
    market: Market | None = None

    @property
    def subject(self) -> str:
        """What stays the same while a break lasts. Another amount makes it another break."""
        change = (self.id or self.detail) if self.kind is BreakKind.CLOSED_DAY_CHANGED else ""
        market = self.market if self.kind is BreakKind.TOTAL_DIFFERS and self.market else ""
        return f"{self.kind} {self.amount} {self.player} {self.hand} {self.day} {change}{market}"

    def found(self, at: str, mark: object = "") -> "Break":
        """`mark` tells apart breaks with one subject, so that closing one does not close both."""
        return replace(
            self, found_at=at, id=sha256(f"{self.subject} {mark}".encode()).hexdigest()[:16]
        )


def carried_over(
    earlier: Iterable[Break], present: Iterable[Break], now: str, part: int = 0
) -> list[Break]:
    """A break that lasts keeps its id and its time. Damage that comes back is a new break.

    `part` tells apart like breaks that are found at one moment in different shards.
    """
    known = {each.subject: each for each in earlier}

    def dated(each: Break) -> Break:
        if old := known.get(each.subject):
            return replace(each, id=old.id, found_at=old.found_at)
        return replace(each, found_at=now) if each.id else each.found(now, f"{now} {part}")

    return [dated(each) for each in present]
