"""The double-entry ledger's sums.

Each kind of move takes gold out of one account and puts it into another. Only the amount of each
kind is kept, and every balance follows from those, so the accounts always add up to nothing.

A seamless stake or payout passes through the stack within one event, and leaves it at 0. So `bets`,
`stakes` and `payouts` cover all paid play. A free round's stake moves no gold, and is only counted.
"""

from collections.abc import Iterable
from enum import StrEnum
from operator import add, sub

from msgspec import Struct
from msgspec.structs import astuple


class LedgerAccount(StrEnum):
    CASHIER = "cashier"
    ADJUSTMENTS = "adjustments"
    PURSES = "purses"
    STACKS = "stacks"
    IN_PLAY = "in_play"
    HOUSE = "house"
    PROMOTIONS = "promotions"
    WALLETS = "wallets"
    OWED_TO_WALLETS = "owed_to_wallets"


WALLET_MOVES = {
    "wallet_debits": (LedgerAccount.WALLETS, LedgerAccount.STACKS),
    "wallet_dues": (LedgerAccount.STACKS, LedgerAccount.OWED_TO_WALLETS),
    "wallet_returns": (LedgerAccount.OWED_TO_WALLETS, LedgerAccount.WALLETS),
}
MOVES = {
    "deposits": (LedgerAccount.CASHIER, LedgerAccount.PURSES),
    "withdrawals": (LedgerAccount.PURSES, LedgerAccount.CASHIER),
    "adjustments": (LedgerAccount.ADJUSTMENTS, LedgerAccount.PURSES),
    "buy_ins": (LedgerAccount.PURSES, LedgerAccount.STACKS),
    "departures": (LedgerAccount.STACKS, LedgerAccount.PURSES),
    "bets": (LedgerAccount.STACKS, LedgerAccount.IN_PLAY),
    "stakes": (LedgerAccount.IN_PLAY, LedgerAccount.HOUSE),
    "payouts": (LedgerAccount.HOUSE, LedgerAccount.STACKS),
    "free_payouts": (LedgerAccount.PROMOTIONS, LedgerAccount.STACKS),
    **WALLET_MOVES,
}
_SIGNS = {
    account: [
        (move, 1 if account is into else -1)
        for move, (out, into) in MOVES.items()
        if account in (out, into)
    ]
    for account in LedgerAccount
}


class Totals(Struct, array_like=True, gc=False):
    """The gold of each move, and counts of hands. A bet becomes a stake when its hand settles."""

    deposits: int = 0
    withdrawals: int = 0
    adjustments: int = 0
    buy_ins: int = 0
    departures: int = 0
    bets: int = 0
    stakes: int = 0
    payouts: int = 0
    hands: int = 0
    voids: int = 0
    jackpots: int = 0
    largest_win: int = 0
    wallet_debits: int = 0
    wallet_dues: int = 0
    wallet_returns: int = 0
    free_hands: int = 0
    free_bets: int = 0
    free_stakes: int = 0
    free_payouts: int = 0
    debts: int = 0  # no move, but the change in how far purses are below zero

    def __add__(self, other: "Totals") -> "Totals":
        both = Totals(*map(add, astuple(self), astuple(other)))
        both.largest_win = max(self.largest_win, other.largest_win)
        return both

    def since(self, earlier: "Totals", largest_win: int) -> "Totals":
        """What was added after `earlier`. No subtraction gives its largest win."""
        added = Totals(*map(sub, astuple(self), astuple(earlier)))
        added.largest_win = largest_win
        return added

    def balance(self, account: LedgerAccount) -> int:
        balance = 0
        for move, sign in _SIGNS[account]:
            balance += sign * getattr(self, move)
        return balance

    @property
    def holdings(self) -> tuple[int, int, int]:
        """The players' side of the ledger: purses, stacks and gold in play."""
        return self.balance(LedgerAccount.PURSES), self.balance(LedgerAccount.STACKS), self.in_play

    @property
    def in_play(self) -> int:
        """A seamless round is in play until the wallet has confirmed its credit or rollback."""
        return self.balance(LedgerAccount.IN_PLAY) + self.balance(LedgerAccount.OWED_TO_WALLETS)

    @property
    def wallet_net(self) -> int:
        """Debits, less credits and rollbacks."""
        return -self.balance(LedgerAccount.WALLETS)

    @property
    def liability(self) -> int:
        return sum(self.holdings)


NO_TABLE = ""  # where transfers are counted
ByTable = dict[str, Totals]


def total(parts: Iterable[Totals]) -> Totals:
    return sum(parts, Totals())


def total_by_table(parts: Iterable[ByTable]) -> ByTable:
    sums: ByTable = {}
    for part in parts:
        for table, totals in part.items():
            sums[table] = sums[table] + totals if table in sums else totals
    return sums
