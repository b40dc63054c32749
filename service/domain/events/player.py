"""What can happen to a player. A class's name and fields are stored for ever."""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta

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


class SeedCommitted(StoredEvent, frozen=True):
    hand: int
    commitment: str
    key: str
    salt: str


class BetPlaced(StoredEvent, frozen=True):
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


class RowDealt(Row, frozen=True, forbid_unknown_fields=True):
    hand: int


class CashedOut(StoredEvent, frozen=True):
    hand: int
    row: int


class HandSettled(StoredEvent, frozen=True, omit_defaults=True):
    """Reveals the seed. Only a void has `retired_at`, and only a void can lack the seed."""

    hand: int
    outcome: Outcome
    payout: int
    server_seed: str | None
    retired_at: int | None = None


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


class Suspended(StoredEvent, frozen=True):
    reason: str


class Reinstated(StoredEvent, frozen=True):
    reason: str


class TokensRevoked(StoredEvent, frozen=True):
    reason: str | None


Transfer = Deposited | Withdrawn | Adjusted
PlayerEvent = (
    AccountOpened
    | Transfer
    | BoughtIn
    | LeftTable
    | SeedCommitted
    | BetPlaced
    | RowDealt
    | CashedOut
    | HandSettled
    | LimitSet
    | SelfExcluded
    | Suspended
    | Reinstated
    | TokensRevoked
)
