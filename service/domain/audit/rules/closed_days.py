"""Sum each day straight from its events, and hold the totals of closed days to those sums."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator

from service.clock import day_of
from service.domain.audit.faults import Fault, FaultKind, fault_at
from service.domain.events.house import DayClosed, LogRestored
from service.domain.events.player import Adjusted, Deposited, Withdrawn
from service.domain.events.records import Entry
from service.domain.game.tower import Outcome
from service.domain.house.timeline import Timeline
from service.domain.player.state import Hand

DaySums = Counter[tuple[str, str]]  # by day and name of the figure

_TRANSFERS = {Deposited: "deposits", Withdrawn: "withdrawals", Adjusted: "adjustments"}
_COUNTS = ("hands", "voids", "jackpots", "free_hands")
_FIGURES = (
    *_TRANSFERS.values(),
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
        self._ends = {day.day: size for day in days for size in day.sizes[shard : shard + 1]}
        self.sums = DaySums()

    def add_transfers(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if isinstance(event := entry.record.data, (Deposited, Withdrawn, Adjusted)):
                self._add(entry.position, entry.record.at, {_TRANSFERS[type(event)]: event.amount})

    def add_hands(self, hands: Iterable[tuple[int, Hand]]) -> None:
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
                self._add(position, hand.at, figures)

    def _add(self, position: int, at: str, figures: dict[str, int]) -> None:
        day = day_of(at)
        if position <= self._ends.get(day, position):
            for name, figure in figures.items():
                self.sums[day, name] += figure


def wrong_totals(house: Timeline, sums: DaySums) -> Iterator[Fault]:
    """Closed days whose figures are not the sums of their events, and days that were left out."""
    yield from _skipped_days(house, sums)
    money = house.latest.money
    for entry, closed in _closings(house):
        for name in _FIGURES:
            claimed, real = closed.totals.get(name, 0), sums[closed.day, name]
            if claimed != real:
                said, summed = map(str if name in _COUNTS else money.words, (claimed, real))
                detail = f"{closed.day} is closed with {name} of {said}; its events give {summed}."
                yield fault_at(FaultKind.WRONG_TOTALS, detail, 0, entry)
                break


def days_cut_short(house: Timeline) -> int:
    """How many closed days counted events that a restore then lost."""
    return sum(isinstance(e.record.data, DayClosed) for e in house.entries) - len(_closings(house))


def _skipped_days(house: Timeline, sums: DaySums) -> Iterator[Fault]:
    """Days are closed in turn from the store's first, so a day that is passed over stays open."""
    busy = sorted({day for (day, _), figure in sums.items() if figure})
    for before, entry in zip(house.states, house.entries, strict=False):
        if isinstance(closed := entry.record.data, DayClosed):
            first = bisect_right(busy, before.closed_through)
            for day in busy[first : bisect_left(busy, closed.day)]:
                if day >= day_of(house.entries[0].record.at):
                    detail = f"{closed.day} is closed, and {day} never was: no total has its money."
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
