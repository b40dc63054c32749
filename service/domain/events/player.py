"""What can happen to a player. A class's name and fields are stored for ever.

A seamless account's opening, bet and settlement subclass those of an account with a purse, so
`isinstance` and `match` treat the two alike. Code that moves a stack must tell them apart.
"""

from enum import StrEnum
from typing import Annotated, final

from msgspec import Meta
from msgspec.structs import astuple

from schemas.fields import MAX_COPIES
from service.clock import Instant
from service.domain.game.tower import Outcome, Row, Rules, Terms
from service.log.envelope import StoredEvent

Positive = Annotated[int, Meta(ge=1)]


class LimitKind(StrEnum):
    DEPOSIT = "deposit"
    LOSS = "loss"


class LimitPeriod(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"


class AccountOpened(StoredEvent, frozen=True):
    pass


class Deposited(StoredEvent, frozen=True):
    amount: Positive
    reference: str
    provider: str | None


class Withdrawn(StoredEvent, frozen=True):
    amount: Positive
    reference: str
    provider: str | None


class Adjusted(StoredEvent, frozen=True):
    amount: int
    reference: str
    reason: str


class BoughtIn(StoredEvent, frozen=True):
    table: str
    amount: Positive
    house_seq: Positive


class LeftTable(StoredEvent, frozen=True):
    table: str
    amount: int


@final
class SeedCommitted(StoredEvent, frozen=True):
    hand: int
    commitment: str
    key: str
    salt: str


class Wager(StoredEvent, frozen=True):
    """The fields that a bet has, whether it is placed or only requested."""

    hand: int
    table: str
    rules: Rules
    copies: Annotated[int, Meta(ge=1, le=MAX_COPIES)]
    heroes: Annotated[int, Meta(ge=0, le=MAX_COPIES)]
    par: Positive
    stake: Positive
    client_seed: str
    house_seq: Positive

    @property
    def terms(self) -> Terms:
        return Terms(self.rules, self.copies, self.heroes, self.par)

    def as_bet(self) -> "BetPlaced":
        """This bet as a plain BetPlaced, without a subclass's fields.

        Snapshots hold this form, because their `bet` is always decoded as a BetPlaced.
        """
        return BetPlaced(*astuple(self)[: len(Wager.__struct_fields__)])


class BetPlaced(Wager, frozen=True):
    pass


@final
class RowDealt(Row, frozen=True, forbid_unknown_fields=True):
    hand: int


@final
class CashedOut(StoredEvent, frozen=True):
    hand: int
    row: int


@final
class HandVoided(StoredEvent, frozen=True):
    """Ops ends the hand at `row`. As after CashedOut, the settlement follows: here as a void."""

    hand: int
    row: int
    reason: str


class HandSettled(StoredEvent, frozen=True, omit_defaults=True):
    """Reveals the seed, which only a void can lack.

    A void either follows a HandVoided, or its seed key was retired: `retired_at` is then the seq of
    that retirement in the house's history.
    """

    hand: int
    outcome: Outcome
    payout: int
    server_seed: str | None
    retired_at: int | None = None

    def as_settlement(self) -> "HandSettled":
        """This settlement as a plain HandSettled, for the same reason as `Wager.as_bet`."""
        return HandSettled(self.hand, self.outcome, self.payout, self.server_seed, self.retired_at)


class LimitSet(StoredEvent, frozen=True):
    """An `amount` of None lifts the limit."""

    kind: LimitKind
    period: LimitPeriod
    amount: int | None
    starts_at: Instant
    reason: str | None


class SelfExcluded(StoredEvent, frozen=True):
    until: Instant
    reason: str | None


class PermanentlyExcluded(StoredEvent, frozen=True):
    """An exclusion that never ends, whether the player or staff chose it."""

    reason: str


class AccountClosed(StoredEvent, frozen=True):
    """Final. It also gives up the seat, and the commitment for the next hand."""

    reason: str


class Suspended(StoredEvent, frozen=True):
    reason: str


class Reinstated(StoredEvent, frozen=True):
    reason: str


class TokensRevoked(StoredEvent, frozen=True):
    reason: str | None


class SeamlessAccountOpened(AccountOpened, frozen=True):
    """This player's money stays in the operator's wallet."""


class BetRequested(Wager, frozen=True):
    """Stored before the wallet is asked for the stake, under the id `debit`.

    A SeamlessBetPlaced or a BetFailed ends it. After `deadline` any process may fail it.
    """

    debit: str
    session: str | None
    deadline: Instant


class SeamlessBetPlaced(BetPlaced, frozen=True):
    """The wallet gave the stake, which left it with `balance`."""

    debit: str
    balance: int


class BetFailed(StoredEvent, frozen=True):
    """Ends a request with no hand. It reveals the hand's seed, and commits to another.

    `code` is what the player was told. If the wallet itself refused, `wallet_code` is its reason;
    otherwise it may hold the stake, and is owed a rollback under the id `rollback`. `server_seed`
    is None only if its key was lost.
    """

    hand: int
    table: str
    stake: Positive
    debit: str
    code: str
    wallet_code: str | None
    rollback: str | None
    server_seed: str | None
    commitment: str
    key: str
    salt: str
    house_seq: Positive

    @property
    def next_seed(self) -> SeedCommitted:
        return SeedCommitted(self.hand, self.commitment, self.key, self.salt)


class SeamlessHandSettled(HandSettled, frozen=True, kw_only=True):
    """The wallet is owed the payout, even one of 0, under the id `credit`."""

    debit: str
    credit: str


class Delivery(StoredEvent, frozen=True):
    """The fields of an event about the credit or rollback `id`, which closes `debit`."""

    hand: int
    debit: str
    id: str
    amount: int


class WalletConfirmed(Delivery, frozen=True):
    balance: int


class WalletAlreadyClosed(Delivery, frozen=True):
    """The wallet answered that another id had closed the debit. Ops must settle it."""


class SettledByOtherMeans(Delivery, frozen=True):
    """Ops has settled the amount outside the wallet's API, so it is no longer owed or sent."""

    reason: str


class WalletConfirmedLate(Delivery, frozen=True):
    """The wallet confirmed what was settled by other means, so it may have been paid twice."""

    balance: int


class WalletBalanceReported(StoredEvent, frozen=True):
    """The wallet was asked for the balance, and gave another than the last one."""

    balance: int


Transfer = Deposited | Withdrawn | Adjusted
TRANSFER_TYPES: dict[type, str] = {
    Deposited: "deposit",
    Withdrawn: "withdrawal",
    Adjusted: "adjustment",
}
Control = (
    LimitSet
    | SelfExcluded
    | PermanentlyExcluded
    | AccountClosed
    | Suspended
    | Reinstated
    | TokensRevoked
)
OutsideHands = (
    AccountOpened | Transfer | BoughtIn | LeftTable | Control | Delivery | WalletBalanceReported
)
WalletEvent = (
    SeamlessAccountOpened
    | BetRequested
    | SeamlessBetPlaced
    | BetFailed
    | SeamlessHandSettled
    | WalletConfirmed
    | WalletAlreadyClosed
    | SettledByOtherMeans
    | WalletConfirmedLate
    | WalletBalanceReported
)
PlayerEvent = (
    AccountOpened
    | Transfer
    | BoughtIn
    | LeftTable
    | SeedCommitted
    | BetPlaced
    | RowDealt
    | CashedOut
    | HandVoided
    | HandSettled
    | Control
    | WalletEvent
)
Events = list[PlayerEvent]
