"""What can be asked of a player's account. Names and fields make the request's fingerprint."""

from msgspec import Struct

from service.domain.events.player import LimitKind, LimitPeriod


class OpenAccount(Struct, frozen=True):
    pass


class EnsureAccount(Struct, frozen=True):
    """Open the account unless it is open.

    With a `seamless` of None, an existing account may be of either kind, and a new one gets a
    purse.
    """

    seamless: bool | None = None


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


class VoidHand(Struct, frozen=True):
    hand: int
    reason: str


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


class ExcludePermanently(Struct, frozen=True):
    reason: str


class CloseAccount(Struct, frozen=True):
    reason: str


class Suspend(Struct, frozen=True):
    reason: str


class Reinstate(Struct, frozen=True):
    reason: str


class RevokeTokens(Struct, frozen=True):
    reason: str | None = None


class RequestBet(Struct, frozen=True):
    """A bet that names its table, as a seamless player's must.

    For a player with a purse it is placed at once, like a Bet.
    """

    table: str
    stake: int
    client_seed: str
    commitment: str
    session: str | None = None


class PlaceBet(Struct, frozen=True):
    """The wallet took the stake."""

    debit: str
    balance: int


class FailBet(Struct, frozen=True):
    """The wallet did not confirm the debit. `wallet_code` is set only if it explicitly refused."""

    debit: str
    code: str
    wallet_code: str | None = None


class ExpireBet(Struct, frozen=True):
    """Fail the requested bet, if there is one and its deadline has passed."""


class Confirm(Struct, frozen=True):
    """The wallet applied the credit or rollback `id`."""

    id: str
    balance: int


class NoteAlreadyClosed(Struct, frozen=True):
    """The wallet answered the credit or rollback `id` with `already_closed`."""

    id: str


class SettleByOtherMeans(Struct, frozen=True):
    id: str
    reason: str


class ReportBalance(Struct, frozen=True):
    """The wallet gave `balance` when asked. The history then ended at the seq `asked_at`."""

    balance: int
    asked_at: int


WalletCommand = (
    RequestBet
    | PlaceBet
    | FailBet
    | ExpireBet
    | Confirm
    | NoteAlreadyClosed
    | SettleByOtherMeans
    | ReportBalance
)
TransferCommand = Deposit | Withdraw | Adjust
PlayerCommand = (
    OpenAccount
    | EnsureAccount
    | TransferCommand
    | Refill
    | BuyIn
    | Leave
    | Bet
    | Deal
    | CashOut
    | VoidHand
    | ReplaceRetiredSeed
    | SetLimit
    | SelfExclude
    | ExcludePermanently
    | CloseAccount
    | Suspend
    | Reinstate
    | RevokeTokens
    | WalletCommand
)
