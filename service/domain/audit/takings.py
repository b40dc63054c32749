"""Each day's sums, straight from the events, to check the totals of closed days against."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct, field

from service.clock import day_of
from service.domain.audit.faults import Fault, FaultKind, fault_at
from service.domain.events.house import DayClosed, LogRestored
from service.domain.events.player import Adjusted, Deposited, Withdrawn
from service.domain.events.records import Entry
from service.domain.game.tower import Outcome
from service.domain.house.timeline import Timeline
from service.domain.odds.control_limit import Volume
from service.domain.player.state import Hand

_TRANSFERS: dict[type, str] = {
    Deposited: "deposits",
    Withdrawn: "withdrawals",
    Adjusted: "adjustments",
}
_COUNTS = ("hands", "voids", "jackpots")
_FIGURES = (*_TRANSFERS.values(), "stakes", "payouts", "ggr", *_COUNTS)
_MOST_WAITING = 10_000


class Takings(Struct):
    """`figures` are by day and name. `volumes` are by table and day, and leave out voids."""

    figures: Counter[tuple[str, str]] = field(default_factory=Counter)
    volumes: dict[tuple[str, str], Volume] = {}

    def merge(self, other: "Takings") -> None:
        self.figures.update(other.figures)
        for key, volume in other.volumes.items():
            self.volumes[key] = self.volumes.get(key, Volume()) + volume

    def by_table(self) -> Mapping[str, Volume]:
        totals: dict[str, Volume] = defaultdict(Volume)
        for (table, _), volume in self.volumes.items():
            totals[table] += volume
        return totals


class Bookkeeper:
    """Sums one shard. A closed day's figures stop at the size that its closing recorded."""

    def __init__(self, house: Timeline | None, shard: int) -> None:
        days = (event for _, event in _closings(house or Timeline()))
        self._ends = {day.day: size for day in days for size in day.sizes[shard : shard + 1]}
        self._takings = Takings()
        self._waiting: Counter[tuple[str, str, bool, int, int, Outcome]] = Counter()

    def add_transfers(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            event = entry.record.data
            if type(event) in _TRANSFERS and isinstance(event, Deposited | Withdrawn | Adjusted):
                day = day_of(entry.record.at)
                if entry.position <= self._ends.get(day, entry.position):
                    self._takings.figures[day, _TRANSFERS[type(event)]] += event.amount

    def add_hands(self, hands: Iterable[tuple[int, Hand]]) -> None:
        """Many hands have the same figures, so count equal ones here, and sum them in `takings`."""
        ends = self._ends
        self._waiting.update(
            (h.bet.table, day, pos <= ends.get(day, pos), h.bet.stake, end.payout, end.outcome)
            for pos, h in hands
            if (end := h.settled) and (day := h.at[:10])
        )
        if len(self._waiting) > _MOST_WAITING:
            self.takings()

    def takings(self) -> Takings:
        figures, volumes = self._takings.figures, self._takings.volumes
        for (table, day, counted, stake, payout, outcome), hands in self._waiting.items():
            void, jackpot = outcome is Outcome.VOID, outcome is Outcome.JACKPOT
            each = {"stakes": stake, "payouts": payout, "ggr": stake - payout}
            each |= {"hands": 1, "voids": void, "jackpots": jackpot}
            figures.update({(day, name): hands * n for name, n in each.items() if counted})
            if not void:
                volume = Volume.of_hand(stake, payout, "").times(hands)
                volumes[table, day] = volumes.get((table, day), Volume()) + volume
        self._waiting.clear()
        return self._takings


def wrong_totals(house: Timeline, takings: Takings) -> Iterator[Fault]:
    """Closed days whose figures are not the sums of their events, and days that were left out."""
    yield from _skipped_days(house, takings)
    money = house.latest.money
    for entry, closed in _closings(house):
        for name in _FIGURES:
            claimed, real = closed.totals.get(name, 0), takings.figures[closed.day, name]
            if claimed != real:
                said, summed = map(str if name in _COUNTS else money.words, (claimed, real))
                detail = f"{closed.day} is closed with {name} of {said}; its events give {summed}."
                yield fault_at(FaultKind.WRONG_TOTALS, detail, 0, entry)
                break


def days_cut_short(house: Timeline) -> int:
    """How many closed days counted events that a restore then lost."""
    return sum(type(e.record.data) is DayClosed for e in house.entries) - len(_closings(house))


def _skipped_days(house: Timeline, takings: Takings) -> Iterator[Fault]:
    """Days are closed in turn from the store's first, so a day that is passed over stays open."""
    busy = sorted({day for (day, _), figure in takings.figures.items() if figure})
    for before, entry in zip(house.states, house.entries, strict=False):
        if type(closed := entry.record.data) is DayClosed:
            first = bisect_right(busy, before.closed_through)
            for day in busy[first : bisect_left(busy, closed.day)]:
                if day >= day_of(house.entries[0].record.at):
                    detail = f"{closed.day} is closed, and {day} never was: no total has its money."
                    yield fault_at(FaultKind.WRONG_TOTALS, detail, 0, entry)


def _closings(house: Timeline) -> list[tuple[Entry, DayClosed]]:
    """Those of which no restore has lost an event."""
    closings: list[tuple[Entry, DayClosed]] = []
    for entry in house.entries:
        if type(event := entry.record.data) is DayClosed:
            closings.append((entry, event))
        elif type(event) is LogRestored:
            left = event.sizes
            closings = [each for each in closings if all(map(int.__le__, each[1].sizes, left))]
    return closings
