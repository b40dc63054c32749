"""What can happen to a player. A class's name and fields are stored for ever."""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

from schemas.fields import MAX_COPIES
from service.clock import Instant
from service.game.tower import Outcome, Row, Rules, Terms

Positive = Annotated[int, Meta(ge=1)]


class LimitKind(StrEnum):
    DEPOSIT = "deposit"
    LOSS = "loss"


class Period(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"


class AccountOpened(Struct, frozen=True):
    pass


class Deposited(Struct, frozen=True):
    amount: Positive
    reference: str
    provider: str | None


class Withdrawn(Struct, frozen=True):
    amount: Positive
    reference: str
    provider: str | None


class Adjusted(Struct, frozen=True):
    amount: int
    reference: str
    reason: str


class BoughtIn(Struct, frozen=True):
    table: str
    amount: Positive
    house_seq: Positive


class LeftTable(Struct, frozen=True):
    table: str
    amount: int


class SeedCommitted(Struct, frozen=True):
    hand: int
    commitment: str
    key: str
    salt: str


class BetPlaced(Struct, frozen=True):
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


class RowDealt(Row, frozen=True):
    hand: int


class CashedOut(Struct, frozen=True):
    hand: int
    row: int


class HandSettled(Struct, frozen=True, omit_defaults=True):
    """Reveals the seed. Only a void has `retired_at`, and only a void can lack the seed."""

    hand: int
    outcome: Outcome
    payout: int
    server_seed: str | None
    retired_at: int | None = None


class LimitSet(Struct, frozen=True):
    """An `amount` of None lifts the limit."""

    kind: LimitKind
    period: Period
    amount: int | None
    starts_at: Instant
    reason: str | None


class SelfExcluded(Struct, frozen=True):
    until: Instant
    reason: str | None


class Suspended(Struct, frozen=True):
    reason: str


class Reinstated(Struct, frozen=True):
    reason: str


class TokensRevoked(Struct, frozen=True):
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
