"""Reconciliation in the background, a part at a time: each group of shards, and the closed days.

Each part rests in proportion to the time it took, so sweeping never crowds out the projections.
"""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import partial

from service.clock import Clock, Instant, later
from service.domain.events.house import DayClosed
from service.domain.events.records import Record
from service.domain.ledger.breaks import LEDGER_DAMAGE, Break, BreakKind, carried_over
from service.domain.ledger.period import DAY, Period
from service.domain.ledger.reconciliation import closed_day_breaks
from service.domain.markets import Selection, closed_totals, home_market
from service.projections.lag import PATIENCE_SECONDS, lag_of
from service.projections.ledger.periods import series
from service.projections.ledger.projection import Ledger
from service.projections.verifier.projection import Verifier
from service.reconciliation import break_table as stored
from service.reconciliation.balances import compare_balances
from service.reconciliation.break_table import WALLET, Sweep
from service.reconciliation.breaks import Breaks
from service.store.database import cursors
from service.store.house import HouseStore
from service.store.log import Log

REST_SECONDS = 10
_REST_PER_SECOND_WORKED = 10  # over all parts: sweeping takes at most a tenth of one core
_MOST_GROUPS = 16
_MOST_UNPOSTED = 200_000  # a ledger further behind is left to catch up first
_DAYS = "closed-days"
_PAST_EVENTS = "verifier"

Check = Callable[[list[Break], Instant], list[Break] | None]
"""Given a part's lasting breaks and the time, gives its present ones, or None if it cannot tell."""


class Sweeper:
    def __init__(self, log: Log, house: HouseStore, breaks: Breaks, clock: Clock) -> None:
        self._log, self._database, self._house = log, log.database, house
        self._breaks, self._clock = breaks, clock

    def last_sweeps(self) -> dict[str, Sweep]:
        return stored.last_sweeps(self._database, list(self._parts()))

    def parts_due(self) -> list[str]:
        """The parts to sweep now. One last swept in the future is due: the clock was set back."""
        now, sweeps = self._clock(), self.last_sweeps()
        return [part for part, sweep in sweeps.items() if not sweep.at <= now < sweep.rests_until]

    def sweep_due(self, seconds: float) -> None:
        """Sweep the due parts for about `seconds`, in random order so that workers seldom clash."""
        deadline, due = time.monotonic() + seconds, self.parts_due()
        for part in random.sample(due, len(due)):
            self._sweep(part)
            if time.monotonic() > deadline:
                return

    def sweep_all(self) -> None:
        for part in self._parts():
            self._sweep(part)

    def is_ledger_sound(self) -> bool:
        """Whether every shard's ledger has just been checked, and found undamaged."""
        if _damaged(stored.lasting(self._database)):
            return False
        found = [self._sweep(part) for part in self._groups()]
        return not any(each is None or _damaged(each) for each in found)

    def _groups(self) -> dict[str, range]:
        shards = range(self._log.shards)
        width = -(-len(shards) // _MOST_GROUPS)
        return {f"shards-{first}": shards[first : first + width] for first in shards[::width]}

    def _parts(self) -> dict[str, Check]:
        groups = {part: partial(self._balances, shards) for part, shards in self._groups().items()}
        return {**groups, _DAYS: self._days, _PAST_EVENTS: self._past_events, WALLET: self._owed}

    def _sweep(self, part: str) -> list[Break] | None:
        parts, at, started = self._parts(), self._clock(), time.thread_time()
        earlier = stored.lasting(self._database, part)
        if (found := parts[part](earlier, at)) is not None:
            worked = time.thread_time() - started
            rest = max(worked * _REST_PER_SECOND_WORKED * len(parts), REST_SECONDS)
            sweep = Sweep(at, later(at, timedelta(seconds=rest)))
            with self._database.transaction(exclusive=True):
                if stored.lasting(self._database, part) == earlier:  # else another worker was first
                    self._record(part, sweep, earlier, found)
        return found

    def _record(self, part: str, sweep: Sweep, earlier: list[Break], found: list[Break]) -> None:
        """Store a sweep's breaks, and its time unless another worker has stored a later one."""
        now, ids = self._clock(), {each.id for each in found}
        gone = (each for each in earlier if each.id not in ids)
        writes = [stored.saved(part, set(found).difference(earlier)), stored.ended(gone, now)]
        if not sweep.at < stored.last_sweeps(self._database, [part])[part].at <= now:
            writes.append(stored.saved_sweep(part, sweep))
        self._database.write(writes)

    def _balances(self, shards: range, earlier: list[Break], now: Instant) -> list[Break] | None:
        posted = cursors.positions(self._database, Ledger.name)[shards.start : shards.stop]
        stored_events = sum(each.size for each in self._log.streams.marks(shards))
        if stored_events - sum(posted) > _MOST_UNPOSTED:
            return None
        present = compare_balances(self._log, shards, home_market(self._house.current()))
        return carried_over(earlier, present, now, shards.start)

    def _days(self, earlier: list[Break], now: Instant) -> list[Break]:
        changes = self._changed_days()
        new = {each.subject for each in changes} - {each.subject for each in earlier}
        # A damaged total changes its day too, and is already a break of its own.
        if new and not self.is_ledger_sound():
            return earlier
        return carried_over(earlier, changes, now)

    def _changed_days(self) -> list[Break]:
        """The breaks of closed days whose totals differ, of those that the ledger has counted."""
        if not (closed := closed_days(self._house)):
            return []
        database, sizes = self._database, self._log.sizes()
        with database.snapshot():
            done = cursors.positions(database, Ledger.name)
            days = [day for _, day in closed if _is_counted(day, done, sizes)]
            if not days:
                return []
            dates = [date.fromisoformat(day.day) for day in days]
            house, period = self._house.current(), Period(min(dates), max(dates))
            steps = series(database, house, Selection(), period, DAY)
            now = {(step.market, str(step.start.date())): step.figures for step in steps}
        by_market = defaultdict(list)
        for day in days:
            for market in closed_totals(house, day):
                by_market[market].append((day, now[market, day.day].closing_totals()))
        return [
            each for market, own in by_market.items() for each in closed_day_breaks(own, market)
        ]

    def _past_events(self, earlier: list[Break], now: Instant) -> list[Break]:
        """A rebuild deletes findings, so keep their breaks until the verifier has caught up.

        A late answer stays for good: the wallet gave it, even if a restore has lost its event.
        """
        found = self._breaks.of_past_events()
        behind = earlier and lag_of(self._log, Verifier.name, now).seconds > PATIENCE_SECONDS
        kept = (each for each in earlier if behind or each.kind is BreakKind.WALLET_ANSWERED_LATE)
        return list({each.id: each for each in (*kept, *found)}.values())

    def _owed(self, _earlier: list[Break], _now: Instant) -> list[Break]:
        return self._breaks.wallet.find()[0]


def is_overdue(sweep: Sweep, now: Instant) -> bool:
    """Whether a running worker would have swept this part again by now."""
    return not sweep.at or now > later(sweep.rests_until, timedelta(seconds=PATIENCE_SECONDS))


def closed_days(house: HouseStore) -> list[tuple[Record, DayClosed]]:
    records = (entry.record for entry in house.refresh().entries)
    return [(record, record.data) for record in records if isinstance(record.data, DayClosed)]


def _is_counted(day: DayClosed, done: Sequence[int], sizes: Sequence[int]) -> bool:
    """Whether the ledger has read each shard as far as the day's end, or the shard's own."""
    shards = zip(done, day.sizes, sizes, strict=False)
    return all(read >= min(end, size) for read, end, size in shards)


def _damaged(breaks: list[Break]) -> bool:
    return any(each.kind in LEDGER_DAMAGE for each in breaks)
