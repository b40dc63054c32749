"""The double-entry ledger's sums.

Gold moves in eight ways, each out of one account and into another. Only the amount moved in each
way is kept, and every balance follows from those, so the accounts always add up to nothing.
"""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import astuple


class Account(StrEnum):
    CASHIER = "cashier"
    ADJUSTMENTS = "adjustments"
    PURSES = "purses"
    STACKS = "stacks"
    IN_PLAY = "in_play"
    HOUSE = "house"


MOVES = {
    "deposits": (Account.CASHIER, Account.PURSES),
    "withdrawals": (Account.PURSES, Account.CASHIER),
    "adjustments": (Account.ADJUSTMENTS, Account.PURSES),
    "buy_ins": (Account.PURSES, Account.STACKS),
    "departures": (Account.STACKS, Account.PURSES),
    "bets": (Account.STACKS, Account.IN_PLAY),
    "stakes": (Account.IN_PLAY, Account.HOUSE),
    "payouts": (Account.HOUSE, Account.STACKS),
}
_SIGNS = {
    account: [
        (move, 1 if account is into else -1)
        for move, (out, into) in MOVES.items()
        if account in (out, into)
    ]
    for account in Account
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

    def __add__(self, other: "Totals") -> "Totals":
        return total((self, other))

    def balance(self, account: Account) -> int:
        return sum(sign * int(getattr(self, move)) for move, sign in _SIGNS[account])

    @property
    def holdings(self) -> tuple[int, int, int]:
        """The players' side of the ledger: purses, stacks and stakes in play."""
        return (
            self.balance(Account.PURSES),
            self.balance(Account.STACKS),
            self.balance(Account.IN_PLAY),
        )

    @property
    def liability(self) -> int:
        return sum(self.holdings)


NO_TABLE = ""  # where transfers are counted
ByTable = dict[str, Totals]


def total(parts: Iterable[Totals]) -> Totals:
    *sums, wins = zip(astuple(Totals()), *map(astuple, parts), strict=True)
    return Totals(*map(sum, sums), max(wins))  # type: ignore[call-arg]


def total_by_table(parts: Iterable[ByTable]) -> ByTable:
    grouped: dict[str, list[Totals]] = {}
    for part in parts:
        for table, totals in part.items():
            grouped.setdefault(table, []).append(totals)
    return {table: total(grouped[table]) for table in sorted(grouped)}
