"""What can be asked of a player's account. Names and fields make the request's fingerprint."""

from msgspec import Struct

from service.domain.events.player import LimitKind, LimitPeriod


class OpenAccount(Struct, frozen=True):
    pass


class Deposit(Struct, frozen=True):
    amount: int
    reference: str
    provider: str | None = None


class Withdraw(Struct, frozen=True):
    amount: int
    reference: str
    provider: str | None = None


class Adjust(Struct, frozen=True):
    amount: int
    reference: str
    reason: str


class Refill(Struct, frozen=True):
    """Top a demo account up with play gold."""


class BuyIn(Struct, frozen=True):
    table: str
    amount: int


class Leave(Struct, frozen=True):
    pass


class Bet(Struct, frozen=True):
    stake: int
    client_seed: str
    commitment: str


class Deal(Struct, frozen=True):
    hand: int
    row: int


class CashOut(Struct, frozen=True):
    hand: int
    row: int


class ReplaceRetiredSeed(Struct, frozen=True):
    """If the seed's key is retired: void the open hand, if any, and commit anew."""


class SetLimit(Struct, frozen=True):
    kind: LimitKind
    period: LimitPeriod
    amount: int | None
    reason: str | None = None


class SelfExclude(Struct, frozen=True):
    days: int
    reason: str | None = None


class Suspend(Struct, frozen=True):
    reason: str


class Reinstate(Struct, frozen=True):
    reason: str


class RevokeTokens(Struct, frozen=True):
    reason: str | None = None


TransferCommand = Deposit | Withdraw | Adjust
PlayerCommand = (
    OpenAccount
    | TransferCommand
    | Refill
    | BuyIn
    | Leave
    | Bet
    | Deal
    | CashOut
    | ReplaceRetiredSeed
    | SetLimit
    | SelfExclude
    | Suspend
    | Reinstate
    | RevokeTokens
)
