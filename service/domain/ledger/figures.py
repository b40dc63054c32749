"""The figures that reports show, worked out from the totals before a period and those within it."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from service.domain.ledger.totals import (
    MOVES,
    NO_TABLE,
    WALLET_MOVES,
    ByTable,
    LedgerAccount,
    Totals,
    total,
    total_by_table,
)

Figures = dict[str, int | float | None]

_FREE_FIGURES = ("free_hands", "free_stakes", "free_payouts")
_OPTIONAL = {"debts", "wallet_net", "owed_to_wallets", *WALLET_MOVES, *_FREE_FIGURES}


@dataclass(frozen=True)
class Summary:
    before: ByTable
    within: ByTable

    def totals(self) -> dict[str, int]:
        """The whole house."""
        before, within = total(self.before.values()), total(self.within.values())
        after = before + within
        purses, stacks, in_play = after.holdings
        return {
            "opening": before.liability,
            "deposits": within.deposits,
            "withdrawals": within.withdrawals,
            "adjustments": within.adjustments,
            "wallet_net": within.wallet_net,
            **_play(within),
            "closing": purses + stacks + in_play,
            "purses": purses,
            "debts": after.debts,
            "stacks": stacks,
            "in_play": in_play,
            "owed_to_wallets": after.balance(LedgerAccount.OWED_TO_WALLETS),
        }

    def closing_totals(self) -> dict[str, int]:
        """What closing a day records. With every move in it, no late event can go unseen.

        Wallets, free rounds and debts are left out at 0, so a store without them records none.
        """
        within = total(self.within.values())
        totals = self.totals() | {move: getattr(within, move) for move in MOVES}
        return {name: n for name, n in totals.items() if n or name not in _OPTIONAL}

    def table(self, table: str) -> dict[str, int]:
        before, within = (part.get(table, Totals()) for part in (self.before, self.within))
        return _play(within) | {"in_play": before.in_play + within.in_play}

    def tables(self) -> dict[str, dict[str, int]]:
        """Each table that settled a hand in the period, or has one open at its end."""
        known = sorted((self.before.keys() | self.within.keys()) - {NO_TABLE})
        figures = {table: self.table(table) for table in known}
        return {table: play for table, play in figures.items() if any(play.values())}


def combined(parts: Collection[Summary]) -> Summary:
    """The sum of some markets, which must have the same currency."""
    before, within = (part.before for part in parts), (part.within for part in parts)
    return Summary(total_by_table(before), total_by_table(within))


def running(before: ByTable, steps: Iterable[ByTable]) -> Iterator[Summary]:
    """Each step opens where the last one closed."""
    for within in steps:
        yield Summary(before, within)
        before = total_by_table((before, within)) if within else before


def with_return(figures: dict[str, int]) -> Figures:
    stakes = figures["stakes"]
    return {**figures, "actual_return": round(figures["payouts"] / stakes, 6) if stakes else None}


def _play(totals: Totals) -> dict[str, int]:
    return {
        "hands": totals.hands,
        "stakes": totals.stakes,
        "payouts": totals.payouts,
        "ggr": totals.balance(LedgerAccount.HOUSE),
        "voids": totals.voids,
        "jackpots": totals.jackpots,
        "largest_win": totals.largest_win,
        **{name: getattr(totals, name) for name in _FREE_FIGURES},
    }
