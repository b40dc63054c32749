"""Reconciliation in the background, a part at a time: each shard, and the closed days.

A sweep stores all that it found in one write, so a break that is gone goes with the next sweep.
Each part rests in proportion to the time it took, so sweeping never crowds out the readers.
"""

import random
import time
from datetime import date, timedelta

import msgspec
from msgspec import Struct

from service.adapters.redis.keys import keys_of
from service.app.casino import Casino
from service.clock import later
from service.domain.events.house import DayClosed
from service.domain.events.records import Record
from service.domain.ledger.breaks import LEDGER_DAMAGE, Break, carried_over
from service.domain.ledger.period import DAY, Period
from service.domain.ledger.reconciliation import closed_day_breaks
from service.projections.ledger.layout import READER, ledger_keys, lenient
from service.projections.ledger.shard import ShardLedger, read_shard, reconcile_shard
from service.projections.ledger.totals import series
from service.projections.runner import cursors

REST_SECONDS = 5
_REST_PER_SECOND_WORKED = 10  # over all parts: sweeping takes at most a tenth of one core
_DAYS_KEY = keys_of(0).view("reconciler", "closed-days")


class Sweep(Struct, frozen=True):
    """`at` is empty for a part that was never swept."""

    at: str = ""
    rests_until: str = ""
    breaks: list[Break] = []


_read_sweep = lenient(Sweep, Sweep)


class _Sweeping:
    """One part's sweep, from when it starts."""

    def __init__(self, casino: Casino, key: str) -> None:
        self._log, self._key = casino.log, key
        self._at, self._started = casino.clock(), time.thread_time()
        self.earlier = _read_sweep(casino.log.connection.call("GET", key)).breaks

    def finish(self, breaks: list[Break]) -> None:
        worked = time.thread_time() - self._started
        rest = max(worked * _REST_PER_SECOND_WORKED * (self._log.shards + 1), REST_SECONDS)
        until = later(self._at, timedelta(seconds=rest))
        sweep = Sweep(self._at, until, carried_over(self.earlier, breaks, self._at))
        self._log.connection.call("SET", self._key, msgspec.json.encode(sweep))


def last_sweeps(casino: Casino) -> list[Sweep]:
    """One for each shard, and then the closed days'."""
    keys = [*(ledger_keys(shard).sweep for shard in range(casino.log.shards)), _DAYS_KEY]
    return [_read_sweep(reply) for reply in casino.log.connection.run([("GET", k) for k in keys])]


def parts_due(casino: Casino) -> list[int]:
    """A sweep from the future means that the clock was set back."""
    now, sweeps = casino.clock(), last_sweeps(casino)
    return [part for part, sweep in enumerate(sweeps) if not sweep.at <= now < sweep.rests_until]


def sweep_due(casino: Casino, seconds: float) -> None:
    """A random order keeps twins apart, and lets no failing part starve the others."""
    deadline, due = time.monotonic() + seconds, parts_due(casino)
    for part in random.sample(due, len(due)):
        if part < casino.log.shards:
            _sweep_shard(casino, part)
        else:
            _sweep_closed_days(casino)
        if time.monotonic() > deadline:
            return


def sweep_all(casino: Casino) -> None:
    for shard in range(casino.log.shards):
        _sweep_shard(casino, shard)
    _sweep_closed_days(casino)


def sound_ledgers(casino: Casino) -> list[ShardLedger] | None:
    """Every shard's ledger, checked just now; or None if any is damaged."""
    if any(_damaged(sweep.breaks) for sweep in last_sweeps(casino)):
        return None
    swept = [_sweep_shard(casino, shard) for shard in range(casino.log.shards)]
    return None if any(_damaged(breaks) for _, breaks in swept) else [each for each, _ in swept]


def closed_days(casino: Casino) -> list[tuple[Record, DayClosed]]:
    records = (entry.record for entry in casino.house.refresh().entries)
    return [(record, record.data) for record in records if isinstance(record.data, DayClosed)]


def _sweep_shard(casino: Casino, shard: int) -> tuple[ShardLedger, list[Break]]:
    sweeping = _Sweeping(casino, ledger_keys(shard).sweep)
    ledger = read_shard(casino.log, shard)
    sweeping.finish(breaks := reconcile_shard(casino.log, ledger))
    return ledger, breaks


def _sweep_closed_days(casino: Casino) -> None:
    sweeping = _Sweeping(casino, _DAYS_KEY)
    changes = _changed_days(casino)
    new = {each.subject for each in changes} - {each.subject for each in sweeping.earlier}
    # A damaged total changes its day too, and is already a break of its own.
    sweeping.finish(sweeping.earlier if new and sound_ledgers(casino) is None else changes)


def _changed_days(casino: Casino) -> list[Break]:
    """A ledger that is being rebuilt is judged only on the days that it has counted again."""
    log = casino.log
    sizes, done = log.sizes(), cursors(log, READER)
    days = [
        closed
        for _, closed in closed_days(casino)
        if all(d >= min(cut, size) for d, cut, size in zip(done, closed.sizes, sizes, strict=False))
    ]
    if not days:
        return []
    period = Period(date.fromisoformat(days[0].day), date.fromisoformat(days[-1].day))
    now = dict(series(log, period, DAY))
    if any(after < before for before, after in zip(done, cursors(log, READER), strict=True)):
        return []  # it was discarded while we read
    return list(closed_day_breaks((closed, now[closed.day].closing_totals()) for closed in days))


def _damaged(breaks: list[Break]) -> bool:
    return any(each.kind in LEDGER_DAMAGE for each in breaks)
