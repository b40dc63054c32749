"""What can be asked of a player's account."""

from typing import Literal

from msgspec import Struct, to_builtins

from service.clock import Instant
from service.domain.events import player as events
from service.domain.events.player import LimitKind, LimitPeriod
from service.domain.game.tower import LAST_ROW, Row
from service.log.origins import Command, Fingerprint


class OpenAccount(Command, frozen=True):
    pass


class EnsureAccount(Command, frozen=True):
    """Open the account unless it is open.

    An existing account must be as the fields say that are not None. A new one is by default of the
    main brand, in the brand's only currency, and has a purse if it may.
    """

    seamless: bool | None = None
    brand: str | None = None
    currency: str | None = None


class Deposit(Command, frozen=True):
    amount: int
    reference: str
    provider: str | None = None

    hashed_as_null = ("provider",)


class Withdraw(Command, frozen=True):
    amount: int
    reference: str
    provider: str | None = None

    hashed_as_null = ("provider",)


class Adjust(Command, frozen=True):
    amount: int
    reference: str
    reason: str


class BookDeposit(Command, frozen=True):
    """The money has arrived, so no limit, exclusion or suspension refuses it."""

    amount: int
    reference: str
    reason: str
    provider: str | None = None


class ChargeBack(Command, frozen=True):
    amount: int
    reference: str
    reason: str
    provider: str | None = None


class BookLostCall(Command, frozen=True):
    """`amount` is negative for a debit."""

    amount: int
    reference: str
    call: Literal["debit", "credit", "rollback"]
    reason: str


class Refill(Command, frozen=True):
    """Top a demo account up with play gold."""


class BuyIn(Command, frozen=True):
    table: str
    amount: int


class Leave(Command, frozen=True):
    pass


class Target(Struct, frozen=True, omit_defaults=True):
    """Where a hand is to be cashed out: at this row, or at the first that pays this much."""

    row: int = LAST_ROW
    payout: int | None = None

    def rows_dealt(self, tower: tuple[Row, ...]) -> tuple[Row, ...]:
        """The tower down to the first row that reaches the target, or all of it."""
        for count, row in enumerate(tower, 1):
            if row.row >= self.row or (self.payout is not None and row.payout >= self.payout):
                return tower[:count]
        return tower


class Bet(Command, frozen=True):
    """A seamless player must name the `table`. One with a purse may, if it is where they sit."""

    stake: int
    client_seed: str
    commitment: str
    table: str | None = None
    session: str | None = None
    free: str | None = None  # the reference of a grant
    reality_check_minutes: int | None = None  # the session's
    cash_out_at: Target | None = None

    def fingerprint(self) -> Fingerprint:
        """The session is left out, since a retry may come from a new one.

        A bet that names its table keeps the name and layout under which such bets are stored.
        """
        name, fields = super().fingerprint()
        fields.pop("session", None)
        fields.pop("reality_check_minutes", None)
        if self.table is None:
            return name, fields
        return "RequestBet", {"table": self.table} | fields | {"session": None}


class GrantFreeRounds(Command, frozen=True):
    """Grant free rounds. With an `account`, also open the player's if it is new."""

    reference: str
    table: str
    stake: int
    count: int
    expires_at: Instant
    account: EnsureAccount | None = None


class CancelFreeRounds(Command, frozen=True):
    reference: str


class Deal(Command, frozen=True):
    hand: int
    row: int


class CashOut(Command, frozen=True):
    hand: int
    row: int


class VoidHand(Command, frozen=True):
    hand: int
    reason: str


class ReplaceRetiredSeed(Command, frozen=True):
    """Void any open hand and commit anew, if the seed's key is retired."""


class SetLimit(Command, frozen=True):
    kind: LimitKind
    period: LimitPeriod
    amount: int | None
    reason: str | None = None

    hashed_as_null = ("reason",)


class SelfExclude(Command, frozen=True):
    days: int
    reason: str | None = None

    hashed_as_null = ("reason",)


class Enact(Command, frozen=True):
    """Record this control, if its guard allows it."""

    event: events.PlainControl

    def fingerprint(self) -> Fingerprint:
        kind = type(self.event)
        return _HASHED_AS.get(kind, kind.__name__), to_builtins(self.event)


# Stored fingerprints have these names for the older controls. A new one needs no entry.
_HASHED_AS: dict[type, str] = {
    events.PermanentlyExcluded: "ExcludePermanently",
    events.AccountClosed: "CloseAccount",
    events.Suspended: "Suspend",
    events.Reinstated: "Reinstate",
    events.TokensRevoked: "RevokeTokens",
}


class PlaceBet(Command, frozen=True):
    """The wallet took the stake.

    The log does not keep `cash_out_at`. Only the process that took the bet ever places it, and
    any other can only fail it.
    """

    debit: str
    balance: int
    cash_out_at: Target | None = None


class FailBet(Command, frozen=True):
    """The wallet did not confirm the debit. `wallet_code` is set only if it explicitly refused."""

    debit: str
    code: str
    wallet_code: str | None = None


class ExpireBet(Command, frozen=True):
    """Fail the requested bet, if there is one and its deadline has passed."""


class Confirm(Command, frozen=True):
    """The wallet applied the credit or rollback `id`."""

    id: str
    balance: int


class NoteAlreadyClosed(Command, frozen=True):
    """The wallet answered the credit or rollback `id` with `already_closed`."""

    id: str


class SettleByOtherMeans(Command, frozen=True):
    id: str
    reason: str


class ReportBalance(Command, frozen=True):
    """The wallet gave `balance` when asked. The history then ended at the seq `asked_at`."""

    balance: int
    asked_at: int


WalletCommand = (
    PlaceBet
    | FailBet
    | ExpireBet
    | Confirm
    | NoteAlreadyClosed
    | SettleByOtherMeans
    | ReportBalance
)
TransferCommand = Deposit | Withdraw | Adjust | BookDeposit | ChargeBack | BookLostCall
PlayerCommand = (
    OpenAccount
    | EnsureAccount
    | TransferCommand
    | Refill
    | BuyIn
    | Leave
    | Bet
    | GrantFreeRounds
    | CancelFreeRounds
    | Deal
    | CashOut
    | VoidHand
    | ReplaceRetiredSeed
    | SetLimit
    | SelfExclude
    | Enact
    | WalletCommand
)
