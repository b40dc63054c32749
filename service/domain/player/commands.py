"""The commands on a player's account from which `decide` has to work out the events.

A transfer or a control that its caller states in full needs no class: its event is the command.
"""

from typing import ClassVar

from msgspec import Struct
from msgspec.structs import asdict

from service.clock import Instant
from service.domain.events import player as events
from service.domain.events.declaration import AfterClosing
from service.domain.events.player import LimitKind, LimitPeriod
from service.domain.game.tower import LAST_ROW, Row
from service.log import origins


class Command(origins.Command, frozen=True):
    after_closing: ClassVar[AfterClosing] = AfterClosing.REFUSED


class OpenAccount(Command, frozen=True):
    after_closing = AfterClosing.ALLOWED  # so that the refusal says that the id is taken


class EnsureAccount(Command, frozen=True):
    """Open the account unless it is open.

    An existing account must match each field that is not None. A new one is by default of the main
    brand, in the brand's only currency, and has a purse if it may.
    """

    seamless: bool | None = None
    brand: str | None = None
    currency: str | None = None


class Booking(Command, frozen=True):
    """Record money that has moved already, so no limit, exclusion or closing can refuse it."""

    amount: int
    reference: str
    reason: str
    provider: str | None = None

    records: ClassVar[type[events.Transfer]]  # the event that it stores
    after_closing = AfterClosing.ALLOWED


class BookDeposit(Booking, frozen=True):
    records = events.DepositBooked


class ChargeBack(Booking, frozen=True):
    records = events.ChargedBack


TransferCommand = events.Transfer | Booking


def asks_for(command: TransferCommand, event: Struct) -> bool:
    """Whether the command repeats `event`, the stored transfer that has its reference."""
    kind = command.records if isinstance(command, Booking) else type(command)
    return isinstance(event, kind) and asdict(command).items() <= asdict(event).items()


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
    """Start a hand. A seamless player must name the `table`; any other bets where they sit."""

    stake: int
    client_seed: str
    commitment: str
    table: str | None = None
    session: str | None = None
    free: str | None = None  # the reference of a grant
    reality_check_minutes: int | None = None  # the session's own interval, if it has one
    cash_out_at: Target | None = None

    def fingerprint(self) -> origins.Fingerprint:
        """What a retry must match. The session is left out, since a retry may come from a new one.

        A bet that names its table is hashed as the `RequestBet` that it once was, so that stored
        hashes still match.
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

    after_closing = AfterClosing.ALLOWED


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


class _FromWallet(Command, frozen=True):
    """The wallet's answer, or the lack of one, which may come after the account has closed."""

    after_closing = AfterClosing.ALLOWED


class PlaceBet(_FromWallet, frozen=True):
    """The wallet took the stake.

    The log does not keep `cash_out_at`. Only the process that took the bet ever places it, and
    any other can only fail it.
    """

    debit: str
    balance: int
    cash_out_at: Target | None = None


class FailBet(_FromWallet, frozen=True):
    """The wallet did not confirm the debit. `wallet_code` is set only if it explicitly refused."""

    debit: str
    code: str
    wallet_code: str | None = None


class ExpireBet(_FromWallet, frozen=True):
    """Fail the requested bet, if there is one and its deadline has passed."""


class Confirm(_FromWallet, frozen=True):
    """The wallet applied the credit or rollback `id`."""

    id: str
    balance: int


class NoteAlreadyClosed(_FromWallet, frozen=True):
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
PlayerCommand = (
    OpenAccount
    | EnsureAccount
    | events.TransferEvent
    | BookDeposit
    | ChargeBack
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
    | events.ControlEvent
    | WalletCommand
)
