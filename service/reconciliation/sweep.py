"""Reconciliation in the background, a part at a time: each group of shards, and the closed days.

Each part rests in proportion to the time it took, so sweeping never crowds out the projections.
"""

import random
import time
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial

from service.casino import Casino
from service.clock import Instant, later
from service.domain.events.house import DayClosed
from service.domain.events.records import Record
from service.domain.ledger.breaks import LEDGER_DAMAGE, OWED, Break, carried_over
from service.domain.ledger.period import DAY, Period
from service.domain.ledger.reconciliation import closed_day_breaks
from service.projections.lag import PATIENCE_SECONDS, lags
from service.projections.ledger.periods import series
from service.projections.ledger.projection import Ledger
from service.projections.verifier.projection import Verifier
from service.reconciliation import break_table as stored
from service.reconciliation.balances import compare_balances
from service.reconciliation.break_table import Sweep
from service.reconciliation.breaks import VERIFIER, found_by_verifier, keep_breaks
from service.reconciliation.wallet import found_at_wallet
from service.store.database import cursors

REST_SECONDS = 10
_REST_PER_SECOND_WORKED = 10  # over all parts: sweeping takes at most a tenth of one core
_MOST_GROUPS = 16
_MOST_UNPOSTED = 200_000  # a ledger further behind is left to catch up first
_DAYS = "closed-days"
_WALLET = "wallet"

Check = Callable[[list[Break], Instant], list[Break] | None]
"""Given a part's lasting breaks and the time, gives its present ones, or None if it cannot tell."""


def last_sweeps(casino: Casino) -> dict[str, Sweep]:
    return stored.last_sweeps(casino.database, list(_parts(casino)))


def is_overdue(sweep: Sweep, now: Instant) -> bool:
    """Whether a running worker would have swept this part again by now."""
    return not sweep.at or now > later(sweep.rests_until, timedelta(seconds=PATIENCE_SECONDS))


def parts_due(casino: Casino) -> list[str]:
    """A sweep from the future means that the clock was set back."""
    now, sweeps = casino.clock(), last_sweeps(casino)
    return [part for part, sweep in sweeps.items() if not sweep.at <= now < sweep.rests_until]


def sweep_due(casino: Casino, seconds: float) -> None:
    """Parts go in random order, so that workers seldom pick the same, and none is starved."""
    deadline, due = time.monotonic() + seconds, parts_due(casino)
    for part in random.sample(due, len(due)):
        _sweep(casino, part)
        if time.monotonic() > deadline:
            return


def sweep_all(casino: Casino) -> None:
    for part in _parts(casino):
        _sweep(casino, part)


def is_ledger_sound(casino: Casino) -> bool:
    """Whether every shard's ledger has just been checked, and found undamaged."""
    if _damaged(stored.lasting(casino.database)):
        return False
    found = [_sweep(casino, part) for part in _groups(casino)]
    return not any(each is None or _damaged(each) for each in found)


def closed_days(casino: Casino) -> list[tuple[Record, DayClosed]]:
    records = (entry.record for entry in casino.house.refresh().entries)
    return [(record, record.data) for record in records if isinstance(record.data, DayClosed)]


def _groups(casino: Casino) -> dict[str, range]:
    shards = range(casino.log.shards)
    width = -(-len(shards) // _MOST_GROUPS)
    return {f"shards-{first}": shards[first : first + width] for first in shards[::width]}


def _parts(casino: Casino) -> dict[str, Check]:
    groups = {part: partial(_balances, casino, shards) for part, shards in _groups(casino).items()}
    return {
        **groups,
        _DAYS: partial(_days, casino),
        VERIFIER: partial(_findings, casino),
        _WALLET: partial(_wallet, casino),
    }


def _sweep(casino: Casino, part: str) -> list[Break] | None:
    parts, at, started = _parts(casino), casino.clock(), time.thread_time()
    earlier = stored.lasting(casino.database, part)
    if (found := parts[part](earlier, at)) is not None:
        worked = time.thread_time() - started
        rest = max(worked * _REST_PER_SECOND_WORKED * len(parts), REST_SECONDS)
        sweep = Sweep(at, later(at, timedelta(seconds=rest)))
        with casino.database.transaction(exclusive=True):
            if stored.lasting(casino.database, part) == earlier:  # else another worker was first
                keep_breaks(casino, part, found)
                _note_swept(casino, part, sweep)
    return found


def _note_swept(casino: Casino, part: str, sweep: Sweep) -> None:
    """A slow sweep must not hide a later one that another worker finished meanwhile."""
    last = stored.last_sweeps(casino.database, [part])[part]
    if not sweep.at < last.at <= casino.clock():
        casino.database.write([stored.saved_sweep(part, sweep)])


def _balances(
    casino: Casino, shards: range, earlier: list[Break], now: Instant
) -> list[Break] | None:
    posted = cursors.positions(casino.database, Ledger.name)[shards.start : shards.stop]
    if sum(each.size for each in casino.log.streams.marks(shards)) - sum(posted) > _MOST_UNPOSTED:
        return None
    present = compare_balances(casino.log, shards, casino.house.current().money)
    return carried_over(earlier, present, now, shards.start)


def _days(casino: Casino, earlier: list[Break], now: Instant) -> list[Break]:
    changes = _changed_days(casino)
    new = {each.subject for each in changes} - {each.subject for each in earlier}
    # A damaged total changes its day too, and is already a break of its own.
    return earlier if new and not is_ledger_sound(casino) else carried_over(earlier, changes, now)


def _changed_days(casino: Casino) -> list[Break]:
    """A ledger that is being rebuilt is judged only on the days that it has counted again."""
    database, sizes, closed = casino.database, casino.log.sizes(), closed_days(casino)
    with database.snapshot():
        done = cursors.positions(database, Ledger.name)
        days = [
            day
            for _, day in closed
            if all(
                d >= min(end, size) for d, end, size in zip(done, day.sizes, sizes, strict=False)
            )
        ]
        if not days:
            return []
        period = Period(date.fromisoformat(days[0].day), date.fromisoformat(days[-1].day))
        now = dict(series(database, period, DAY))
    totals = ((day, now[day.day].closing_totals()) for day in days)
    return list(closed_day_breaks(totals, casino.house.current().money))


def _findings(casino: Casino, earlier: list[Break], _now: Instant) -> list[Break]:
    """A rebuild deletes findings, so keep their breaks until the verifier has caught up again."""
    reading = bool(earlier) and lags(casino)[Verifier.name].seconds > PATIENCE_SECONDS
    found = {each.id: each for each in [*(earlier if reading else []), *found_by_verifier(casino)]}
    return list(found.values())


def _wallet(casino: Casino, earlier: list[Break], _now: Instant) -> list[Break]:
    """A late answer is a past event, so it stays while a rebuild has yet to index it again."""
    kept = (each for each in earlier if each.kind not in OWED)
    return list({each.id: each for each in (*kept, *found_at_wallet(casino))}.values())


def _damaged(breaks: list[Break]) -> bool:
    return any(each.kind in LEDGER_DAMAGE for each in breaks)
