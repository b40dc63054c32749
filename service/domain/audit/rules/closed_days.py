"""Sum each day straight from its events, and hold the totals of closed days to those sums."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from service.clock import local_day
from service.domain.audit.faults import Fault, FaultKind, fault_at
from service.domain.brands import MAIN
from service.domain.events.house import DayClosed, LogRestored
from service.domain.events.player import Transfer
from service.domain.events.records import Entry
from service.domain.game.tower import Outcome
from service.domain.house.state import House
from service.domain.house.timeline import Timeline
from service.domain.markets import (
    Market,
    Selection,
    account_market,
    closed_totals,
    home_market,
)
from service.domain.player.state import Hand, Player

DaySums = Counter[tuple[Market, str, str]]  # by market, local day and name of the figure
Accounts = Mapping[int, Player]  # the player of each event, by its position

_COUNTS = ("hands", "voids", "jackpots", "free_hands")
_FIGURES = (
    *("deposits", "withdrawals", "adjustments"),
    "stakes",
    "payouts",
    "ggr",
    "free_stakes",
    "free_payouts",
    *_COUNTS,
)


class Bookkeeper:
    """Sums one shard. A closed day's figures stop at the size that its closing recorded."""

    def __init__(self, house: Timeline | None, shard: int) -> None:
        days = (event for _, event in _closings(house or Timeline()))
        self._ends = {
            (day.brand, day.day): size for day in days for size in day.sizes[shard : shard + 1]
        }
        self._home, self.sums = home_market((house or Timeline()).latest), DaySums()

    def add_transfers(self, entries: Iterable[Entry], accounts: Accounts) -> None:
        for entry in entries:
            if isinstance(event := entry.record.data, Transfer):
                self._add(
                    accounts[entry.position],
                    entry.position,
                    entry.record.at,
                    {f"{event.counts_as}s": event.amount},
                )

    def add_hands(self, hands: Iterable[tuple[int, Hand]], accounts: Accounts) -> None:
        """Each hand comes with the position of its settlement."""
        for position, hand in hands:
            if end := hand.settled:
                stake, payout = hand.bet.stake, end.payout
                paid = {"hands": 1, "stakes": stake, "payouts": payout, "ggr": stake - payout}
                free = {"free_hands": 1, "free_stakes": stake, "free_payouts": payout}
                figures = (paid if hand.bet.free is None else free) | {
                    "voids": end.outcome is Outcome.VOID,
                    "jackpots": end.outcome is Outcome.JACKPOT,
                }
                self._add(accounts[position], position, hand.at, figures)

    def _add(self, account: Player, position: int, at: str, figures: dict[str, int]) -> None:
        market, day = account_market(self._home, account), local_day(at, account.time_zone)
        if position <= self._ends.get((market.brand, day), position):
            for name, figure in figures.items():
                self.sums[market, day, name] += figure


def wrong_totals(house: Timeline, sums: DaySums) -> Iterator[Fault]:
    """Closed days whose figures are not the sums of their events, and days that were left out."""
    yield from _skipped_days(house, sums)
    for entry, closed in _closings(house):
        if detail := next(_differences(house.latest, closed, sums), None):
            yield fault_at(FaultKind.WRONG_TOTALS, detail, 0, entry)


def _differences(house: House, closed: DayClosed, sums: DaySums) -> Iterator[str]:
    """A currency that the closing leaves out must have had no play."""
    recorded = closed_totals(house, closed)
    for market in Selection(closed.brand).markets(house):
        for name in _FIGURES:
            claimed, real = recorded.get(market, {}).get(name, 0), sums[market, closed.day, name]
            if claimed != real:
                said, summed = map(str if name in _COUNTS else market.money.words, (claimed, real))
                yield f"{_named(closed)} is closed with {name} of {said}; its events give {summed}."


def _named(closed: DayClosed) -> str:
    return closed.day if closed.brand == MAIN else f"{closed.day} of {closed.brand}"


def days_cut_short(house: Timeline) -> int:
    """How many closed days counted events that a restore then lost."""
    return sum(isinstance(e.record.data, DayClosed) for e in house.entries) - len(_closings(house))


def _skipped_days(house: Timeline, sums: DaySums) -> Iterator[Fault]:
    """A brand's days are closed in turn from its first, so a day that is passed over stays open."""
    busy = sorted({(market.brand, day) for (market, day, _), figure in sums.items() if figure})
    for before, entry in zip(house.states, house.entries, strict=False):
        if isinstance(closed := entry.record.data, DayClosed):
            first = bisect_right(busy, (closed.brand, before.closed_through.get(closed.brand, "")))
            for brand, day in busy[first : bisect_left(busy, (closed.brand, closed.day))]:
                if day >= house.first_day(brand):
                    detail = (
                        f"{_named(closed)} is closed, and {day} never was: no total has its money."
                    )
                    yield fault_at(FaultKind.WRONG_TOTALS, detail, 0, entry)


def _closings(house: Timeline) -> list[tuple[Entry, DayClosed]]:
    """The closed days of which no restore has lost an event."""
    closings: list[tuple[Entry, DayClosed]] = []
    for entry in house.entries:
        if isinstance(event := entry.record.data, DayClosed):
            closings.append((entry, event))
        elif isinstance(event, LogRestored):
            left = event.sizes
            closings = [each for each in closings if all(map(int.__le__, each[1].sizes, left))]
    return closings
