"""What happens at a table: a seat or free rounds, then each hand from its seed to its end."""

from enum import Enum, auto
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import astuple

from schemas.limits import MAX_COPIES, MAX_FREE_ROUNDS
from service.clock import Instant
from service.domain.events.declaration import (
    PLAY,
    Positive,
    Scope,
    StoredEvent,
    Unique,
    UniqueIds,
    Who,
    Writers,
)
from service.domain.game.tower import Outcome, Row, Rules, Terms


class BoughtIn(StoredEvent, frozen=True):
    table: str
    amount: Positive
    house_seq: Positive

    writers = PLAY


class LeftTable(StoredEvent, frozen=True):
    table: str
    amount: int

    writers = PLAY


class FreeRoundsGranted(StoredEvent, frozen=True):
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


class FreeRoundsCancelled(StoredEvent, frozen=True):
    reference: str
    left: Positive

    writers = (Who.OPERATOR,)
    feed = "free_rounds.cancelled"
    trail = Scope.ACCOUNTS


class SeedCommitted(StoredEvent, frozen=True):
    hand: int
    commitment: str
    key: str
    salt: str

    writers = (Who.RETIRE_SEEDS,)

    def unique_ids(self) -> UniqueIds:
        return {Unique.SEED: self.commitment}


class Funds(Enum):
    """Where a bet's stake comes from, unless it is free, and where its payout goes."""

    STACK = auto()
    WALLET = auto()


class Staked:
    """An event with a stake. In a free round nobody pays it, and it only sets the payouts."""

    __slots__ = ()
    stake: int
    free: str | None  # in a free round, the reference of its grant

    @property
    def cost(self) -> int:
        """What the player pays for the hand."""
        return self.stake if self.free is None else 0


class Wager(Staked, StoredEvent, frozen=True, kw_only=True):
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
    free: str | None = None

    @property
    def terms(self) -> Terms:
        return Terms(self.rules, self.copies, self.heroes, self.par)

    def wager_fields(self) -> dict[str, Any]:
        """The fields that a request and its placed bet share, by name."""
        return {name: getattr(self, name) for name in Wager.__struct_fields__}


class BetPlaced(Wager, frozen=True, kw_only=True):
    """A hand has begun."""

    debit: str | None = None  # the id under which a wallet gave the stake
    balance: int | None = None  # what that wallet had left

    writers = PLAY

    @property
    def funds(self) -> Funds:
        return Funds.STACK if self.debit is None else Funds.WALLET


class RowDealt(Row, StoredEvent, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    hand: int

    writers = PLAY

    def as_row(self) -> Row:
        return Row(*astuple(self)[: len(Row.__struct_fields__)])


class CashedOut(StoredEvent, frozen=True):
    hand: int
    row: int

    writers = (*PLAY, Who.IDLE_HANDS)


class HandVoided(StoredEvent, frozen=True):
    """Ops ends the hand at `row`. A HandSettled with the outcome `void` must follow."""

    hand: int
    row: int
    reason: str

    writers = (Who.OPS,)
    feed = "hand.voided"
    trail = Scope.CONTROLS


class HandSettled(StoredEvent, frozen=True):
    """A hand has ended, and its seed is revealed. Only a void can lack the seed.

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


# A hand's events, from its bet to its settlement. Its commitment and any request come earlier.
HandEvent = BetPlaced | RowDealt | CashedOut | HandVoided | HandSettled
TableEvent = (
    BoughtIn | LeftTable | FreeRoundsGranted | FreeRoundsCancelled | SeedCommitted | HandEvent
)
