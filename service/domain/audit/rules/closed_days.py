"""Sum each day straight from its events, and compare closed days' totals with those sums."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

from service.domain.audit.faults import Fault, FaultKind, fault_at
from service.domain.brands import MAIN
from service.domain.events.house import DayClosed, LogRestored
from service.domain.events.player import HandSettled, Transfer
from service.domain.events.records import Entry
from service.domain.game.tower import Outcome
from service.domain.house.state import House
from service.domain.house.timeline import Timeline
from service.domain.markets import Market, Selection, closed_totals
from service.domain.player.state import Hand

DaySums = dict[tuple[Market, str], dict[str, int]]  # the figures of each market and local day

_COUNTS = ("hands", "voids", "jackpots", "free_hands")
_TRANSFERS = ("deposits", "withdrawals", "adjustments")
_FIGURES = (*_TRANSFERS, "stakes", "payouts", "ggr", "free_stakes", "free_payouts", *_COUNTS)
_NO_FIGURES = dict.fromkeys(_FIGURES, 0)


class Bookkeeper:
    """Sums one shard. A closed day's figures stop at the size that its closing recorded."""

    def __init__(self, house: Timeline | None, shard: int) -> None:
        days = (event for _, event in _closings(house or Timeline()))
        self._ends = {
            (day.brand, day.day): size for day in days for size in day.sizes[shard : shard + 1]
        }
        self.sums: DaySums = defaultdict(_NO_FIGURES.copy)

    def add(self, entry: Entry, hand: Hand | None, market: Market, day: str) -> None:
        """Add a transfer, or the settlement of `hand`."""
        if entry.position > self._ends.get((market.brand, day), entry.position):
            return
        event, sums = entry.record.data, self.sums[market, day]
        if isinstance(event, HandSettled) and hand:
            if hand.bet.free is None:
                sums["hands"] += 1
                sums["stakes"] += hand.bet.stake
                sums["payouts"] += event.payout
                sums["ggr"] += hand.bet.stake - event.payout
            else:
                sums["free_hands"] += 1
                sums["free_stakes"] += hand.bet.stake
                sums["free_payouts"] += event.payout
            sums["voids"] += event.outcome is Outcome.VOID
            sums["jackpots"] += event.outcome is Outcome.JACKPOT
        elif isinstance(event, Transfer):
            sums[f"{event.counts_as}s"] += event.amount


def wrong_totals(house: Timeline, shards: Sequence[DaySums]) -> Iterator[Fault]:
    """Closed days whose figures are not the sums of their events, and days that were left out."""
    yield from _skipped_days(house, shards)
    for entry, closed in _closings(house):
        if detail := next(_differences(house.latest, closed, shards), None):
            yield fault_at(FaultKind.WRONG_TOTALS, detail, 0, entry)


def _differences(house: House, closed: DayClosed, shards: Sequence[DaySums]) -> Iterator[str]:
    """How a closing differs from the sums. A currency that it leaves out counts as all 0."""
    recorded = closed_totals(house, closed)
    for market in Selection(closed.brand).markets(house):
        parts = [sums.get((market, closed.day), _NO_FIGURES) for sums in shards]
        for name in _FIGURES:
            claimed, real = recorded.get(market, {}).get(name, 0), sum(part[name] for part in parts)
            if claimed != real:
                said, summed = map(str if name in _COUNTS else market.money.words, (claimed, real))
                yield f"{_named(closed)} is closed with {name} of {said}; its events give {summed}."


def _named(closed: DayClosed) -> str:
    return closed.day if closed.brand == MAIN else f"{closed.day} of {closed.brand}"


def days_cut_short(house: Timeline) -> int:
    """How many closed days counted events that a restore then lost."""
    return sum(isinstance(e.record.data, DayClosed) for e in house.entries) - len(_closings(house))


def _skipped_days(house: Timeline, shards: Sequence[DaySums]) -> Iterator[Fault]:
    """A fault for each day with money that a closing passed over: it can never be closed now."""
    days = (each for sums in shards for each in sums.items())
    busy = sorted({(market.brand, day) for (market, day), sums in days if any(sums.values())})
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
