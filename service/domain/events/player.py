"""What can happen to a player. A class's name and fields are stored for ever (see `records`)."""

from enum import Enum, StrEnum, auto
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta

from schemas.limits import MAX_COPIES, MAX_FREE_ROUNDS
from service.clock import Instant
from service.domain.brands import MAIN, UTC, Decimals
from service.domain.events.declaration import Scope, StoredEvent, Unique, UniqueIds, Who, Writers
from service.domain.game.tower import Outcome, Row, Rules, Terms

Positive = Annotated[int, Meta(ge=1)]

DEMO_PROVIDER = "demo"
# A provider lists a chargeback under its deposit's reference, which the player has used up.
CHARGEBACK_PREFIX = "chargeback:"

_OWN: Writers = (Who.PLAYER, Who.OPERATOR)
_PLAY: Writers = (*_OWN, Who.DEMO)


class Funds(Enum):
    """Where a bet's stake comes from, unless it is free, and where its payout goes."""

    STACK = auto()
    WALLET = auto()


class LimitKind(StrEnum):
    DEPOSIT = "deposit"
    LOSS = "loss"


class LimitPeriod(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"


class AccountOpened(StoredEvent, frozen=True):
    """A `seamless` player's money stays in the operator's wallet. Any other has a purse.

    An account of the main brand in the store's currency has no `currency`, `decimals` or
    `house_seq`. `decimals` and `time_zone` repeat the house's, so that a history folds by itself.
    """

    seamless: bool = False
    brand: str = MAIN
    currency: str | None = None
    decimals: Decimals = 0
    time_zone: str = UTC
    house_seq: int = 0

    trail = Scope.ACCOUNTS

    def allowed_writers(self, demo: bool) -> Writers:
        return (*(_PLAY if demo and not self.seamless else (Who.OPERATOR,)), Who.RESTORE)


class _Transfer(StoredEvent, frozen=True):
    amount: int
    reference: str

    trail = Scope.ACCOUNTS

    def unique_ids(self) -> UniqueIds:
        return {Unique.REFERENCE: self.reference}


class Deposited(_Transfer, frozen=True):
    amount: Positive
    provider: str | None

    feed = "transfer.deposited"

    def allowed_writers(self, demo: bool) -> Writers:
        return _PLAY if demo and self.provider == DEMO_PROVIDER else (Who.OPERATOR,)


class Withdrawn(_Transfer, frozen=True):
    amount: Positive
    provider: str | None

    writers = (Who.OPERATOR, Who.DEMO)
    feed = "transfer.withdrawn"


class Adjusted(_Transfer, frozen=True):
    reason: str

    writers = (Who.OPS,)
    feed = "transfer.adjusted"
    trail = Scope.CONTROLS


class DepositBooked(_Transfer, frozen=True):
    """Money that arrived, whether or not the player could deposit. `to_return` is the part that
    their limits or an exclusion did not allow."""

    amount: Positive
    provider: str | None
    to_return: int
    reason: str

    writers = (Who.OPS,)
    feed = "transfer.deposited"
    trail = Scope.CONTROLS


class ChargedBack(_Transfer, frozen=True):
    """Money that a provider took back, which may leave the purse below zero.

    If it `unseats` the player, a LeftTable follows and brings their stack to the purse.
    """

    amount: Positive
    provider: str | None
    unseats: bool
    reason: str

    writers = (Who.OPS,)
    feed = "transfer.charged_back"
    trail = Scope.CONTROLS


class LostCallBooked(_Transfer, frozen=True):
    """A call that the wallet applied and the log lacks. `reference` is its id.

    It adjusts the books, and no balance. `amount` is what the player gained, so a debit's is not
    positive.
    """

    call: Literal["debit", "credit", "rollback"]
    reason: str

    writers = (Who.OPS,)
    feed = "wallet.call_booked"
    trail = Scope.CONTROLS


class BoughtIn(StoredEvent, frozen=True):
    table: str
    amount: Positive
    house_seq: Positive

    writers = _PLAY


class LeftTable(StoredEvent, frozen=True):
    table: str
    amount: int

    writers = _PLAY


class SeedCommitted(StoredEvent, frozen=True):
    hand: int
    commitment: str
    key: str
    salt: str

    writers = (Who.RETIRE_SEEDS,)

    def unique_ids(self) -> UniqueIds:
        return {Unique.SEED: self.commitment}


class Wager(StoredEvent, frozen=True, kw_only=True):
    """The fields that a bet has, whether it is placed or only requested.

    A free round has the reference of its grant in `free`. Its `stake` only sets the payouts.
    """

    hand: int
    table: str
    rules: Rules
    copies: Annotated[int, Meta(ge=1, le=MAX_COPIES)]
    heroes: Annotated[int, Meta(ge=0, le=MAX_COPIES)]
    par: Positive
    stake: Positive
    client_seed: str
    house_seq: Positive
    free: str | None = None

    @property
    def cost(self) -> int:
        """What the player pays for the hand."""
        return self.stake if self.free is None else 0

    @property
    def terms(self) -> Terms:
        return Terms(self.rules, self.copies, self.heroes, self.par)

    def wager_fields(self) -> dict[str, Any]:
        """The fields that a request and its placed bet share, by name."""
        return {name: getattr(self, name) for name in Wager.__struct_fields__}


class BetRequested(Wager, frozen=True, kw_only=True):
    """Stored before the wallet is asked for the stake, under the id `debit`.

    A BetPlaced or a BetFailed ends it. After `deadline` any process may fail it.
    """

    debit: str
    session: str | None
    deadline: Instant

    writers = _OWN

    def unique_ids(self) -> UniqueIds:
        return {Unique.WALLET_ID: self.debit}


class BetPlaced(Wager, frozen=True, kw_only=True):
    """A hand has begun.

    A wallet gave its stake under the id `debit`, and was left with `balance`.
    """

    debit: str | None = None
    balance: int | None = None

    writers = _PLAY

    @property
    def funds(self) -> Funds:
        return Funds.STACK if self.debit is None else Funds.WALLET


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
    free: str | None = None

    @property
    def cost(self) -> int:
        """What the wallet was asked for."""
        return self.stake if self.free is None else 0

    @property
    def next_seed(self) -> SeedCommitted:
        return SeedCommitted(
            hand=self.hand, commitment=self.commitment, key=self.key, salt=self.salt
        )

    def allowed_writers(self, demo: bool) -> Writers:
        jobs = {"wallet_unavailable": (Who.WALLET,), "stale_commitment": (Who.RETIRE_SEEDS,)}
        return _OWN + jobs.get(self.code, ())

    def unique_ids(self) -> UniqueIds:
        return {Unique.SEED: self.commitment, Unique.WALLET_ID: self.rollback}


class RowDealt(Row, StoredEvent, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    hand: int

    writers = _PLAY

    def as_row(self) -> Row:
        return Row(
            row=self.row,
            dealt=self.dealt,
            cards=self.cards,
            gate_at=self.gate_at,
            burned=self.burned,
            offer=self.offer,
            multiplier=self.multiplier,
            points=self.points,
            payout=self.payout,
        )


class CashedOut(StoredEvent, frozen=True):
    hand: int
    row: int

    writers = (*_PLAY, Who.IDLE_HANDS)


class HandVoided(StoredEvent, frozen=True):
    """Ops ends the hand at `row`. As after CashedOut, the settlement follows: here as a void."""

    hand: int
    row: int
    reason: str

    writers = (Who.OPS,)
    feed = "hand.voided"
    trail = Scope.CONTROLS


class HandSettled(StoredEvent, frozen=True):
    """Reveals the seed, which only a void can lack.

    A void either follows a HandVoided, or its seed key was retired: `retired_at` is then the seq of
    that retirement in the house's history. If the bet had a `debit`, the wallet is owed the payout,
    even one of 0, under the id `credit`. Otherwise the payout goes to the stack.
    """

    hand: int
    outcome: Outcome
    payout: int
    server_seed: str | None
    retired_at: int | None = None
    debit: str | None = None
    credit: str | None = None

    feed = "hand.settled"

    def allowed_writers(self, demo: bool) -> Writers:
        """Only a retired key's void starts a command."""
        return (Who.RETIRE_SEEDS,) if self.outcome is Outcome.VOID else ()

    def unique_ids(self) -> UniqueIds:
        return {Unique.WALLET_ID: self.credit}


class Control(StoredEvent, frozen=True):
    """An event about an account's standing. It moves no money, and is no part of a hand."""

    trail = Scope.CONTROLS


class LimitSet(Control, frozen=True):
    """An `amount` of None lifts the limit."""

    kind: LimitKind
    period: LimitPeriod
    amount: int | None
    starts_at: Instant
    reason: str | None

    writers = _OWN
    feed = "player.limit_set"


class SelfExcluded(Control, frozen=True):
    until: Instant
    reason: str | None

    writers = (*_OWN, Who.RESTORE)
    feed = "player.self_excluded"


class PermanentlyExcluded(Control, frozen=True):
    """An exclusion that never ends, whether the player or staff chose it."""

    reason: str

    writers = (*_OWN, Who.OPS, Who.RESTORE)
    feed = "player.permanently_excluded"


class AccountClosed(Control, frozen=True):
    """Final. It also gives up the seat, and the commitment for the next hand."""

    reason: str

    writers = (Who.OPS,)
    feed = "player.closed"


class Suspended(Control, frozen=True):
    """Ops suspended the account, or the luck monitor did, for the alarm at `alarm_at_hand`."""

    reason: str
    alarm_at_hand: Positive | None = None

    feed = "player.suspended"

    def allowed_writers(self, demo: bool) -> Writers:
        return (Who.LUCK,) if self.alarm_at_hand else (Who.OPS,)


class Reinstated(Control, frozen=True):
    reason: str

    writers = (Who.OPS,)
    feed = "player.reinstated"


class TokensRevoked(Control, frozen=True):
    reason: str | None

    writers = (Who.OPERATOR,)


class SessionStarted(Control, frozen=True):
    """A launch, which ends the player's earlier tokens. `session` is the operator's own id."""

    session: str

    writers = (Who.OPERATOR,)
    trail = Scope.ALL


class SessionEnded(Control, frozen=True):
    """A logout, which ends the player's tokens."""

    writers = _OWN
    trail = Scope.ALL


class StakeCapSet(Control, frozen=True):
    """The operator's cap on every stake of the account. A `max_stake` of None lifts it."""

    max_stake: Positive | None

    writers = (Who.OPERATOR,)


class RealityChecked(Control, frozen=True):
    """The player was told how long they have played, and chose to go on."""

    writers = _OWN
    trail = Scope.ACCOUNTS


class FreeRoundsGranted(Control, frozen=True):
    """`count` hands at this table and stake, to be played before `expires_at` and in `epoch`."""

    reference: str
    table: str
    stake: Positive
    count: Annotated[int, Meta(ge=1, le=MAX_FREE_ROUNDS)]
    expires_at: Instant
    epoch: int
    house_seq: Positive

    writers = (Who.OPERATOR,)
    feed = "free_rounds.granted"
    trail = Scope.ACCOUNTS


class FreeRoundsCancelled(Control, frozen=True):
    reference: str
    left: Positive

    writers = (Who.OPERATOR,)
    feed = "free_rounds.cancelled"
    trail = Scope.ACCOUNTS


class Delivery(StoredEvent, frozen=True):
    """The fields of an event about the credit or rollback `id`, which closes `debit`."""

    hand: int
    debit: str
    id: str
    amount: int

    writers: ClassVar[Writers] = (Who.WALLET,)


class WalletConfirmed(Delivery, frozen=True):
    balance: int


class WalletAlreadyClosed(Delivery, frozen=True):
    """The wallet answered that another id had closed the debit. Ops must settle it."""


class SettledByOtherMeans(Delivery, frozen=True):
    """Ops has settled the amount outside the wallet's API, so it is no longer owed or sent."""

    reason: str

    writers = (Who.OPS, Who.RESTORE)
    trail = Scope.CONTROLS


class WalletConfirmedLate(Delivery, frozen=True):
    """The wallet confirmed what was settled by other means, so it may have been paid twice."""

    balance: int


class WalletBalanceReported(StoredEvent, frozen=True):
    """The wallet was asked for the balance, and gave another than the last one."""

    balance: int

    writers = _OWN


BookedByOps = DepositBooked | ChargedBack | LostCallBooked  # money that had moved already
Transfer = Deposited | Withdrawn | Adjusted | BookedByOps
TRANSFER_TYPES: dict[type, str] = {
    Deposited: "deposit",
    Withdrawn: "withdrawal",
    Adjusted: "adjustment",
    DepositBooked: "deposit",
    ChargedBack: "withdrawal",
    LostCallBooked: "adjustment",
}
# The controls that a caller states in full, so that a command has nothing more to work out.
PlainControl = (
    PermanentlyExcluded
    | AccountClosed
    | Suspended
    | Reinstated
    | TokensRevoked
    | SessionStarted
    | SessionEnded
    | StakeCapSet
    | RealityChecked
)
# From the bet to the settlement. A commitment or a request comes before its hand has begun.
HandEvent = BetPlaced | RowDealt | CashedOut | HandVoided | HandSettled
PlayerEvent = (
    AccountOpened
    | Transfer
    | BoughtIn
    | LeftTable
    | SeedCommitted
    | BetRequested
    | BetFailed
    | HandEvent
    | FreeRoundsGranted
    | FreeRoundsCancelled
    | LimitSet
    | SelfExcluded
    | PlainControl
    | WalletConfirmed
    | WalletAlreadyClosed
    | SettledByOtherMeans
    | WalletConfirmedLate
    | WalletBalanceReported
)
Events = list[PlayerEvent]
