"""Closing each day: recording its totals in the log, once they are complete and checked."""

from contextlib import suppress
from datetime import date, timedelta

from service.app.casino import Casino
from service.app.reports.sweeps import sound_ledgers
from service.clock import later
from service.domain.events.house import DayClosed
from service.domain.house.decide import Enact
from service.domain.house.guards import AlreadyClosed
from service.domain.ledger.figures import Summary
from service.domain.ledger.period import ONE_DAY, Period, date_of
from service.domain.ledger.totals import ByTable, total_by_table
from service.projections.ledger.layout import READER
from service.projections.ledger.progress import progress, progress_at
from service.projections.ledger.shard import ShardLedger

ACTOR = "system:close-day"
GRACE = timedelta(minutes=15)
_DAYS_AT_ONCE = 31


def days_to_close(casino: Casino) -> list[date]:
    """Those whose grace period is over, with every event up to its end counted."""
    first, now = _first_open_day(casino), casino.clock()
    if later(Period.of(first).end, GRACE) > now:
        return []
    counted = progress(casino.log, READER, now).as_of
    days = (first + timedelta(number) for number in range(_DAYS_AT_ONCE))
    return [day for day in days if later(Period.of(day).end, GRACE) <= counted]


def close_days(casino: Casino) -> None:
    casino.clock_guard()  # a day that is closed too early stays closed
    days = days_to_close(casino)
    ledgers = sound_ledgers(casino) if days else None
    if ledgers is None:
        return
    sizes = tuple(ledger.counted for ledger in ledgers)
    if not _complete(casino, sizes, Period.of(days[-1])):
        return
    for day in map(Period.of, days):
        totals = Summary(_sum(ledgers, day.before), _sum(ledgers, day)).closing_totals()
        with suppress(AlreadyClosed):  # by a twin
            casino.house.execute(Enact((DayClosed(str(day.first), totals, sizes),)), ACTOR)


def _complete(casino: Casino, sizes: tuple[int, ...], day: Period) -> bool:
    """Judged on the very ledgers that were read, which a rebuild may have emptied meanwhile."""
    return progress_at(casino.log, sizes, casino.clock()).as_of >= day.end


def _first_open_day(casino: Casino) -> date:
    if closed := casino.house.current().closed_through:
        return date.fromisoformat(closed) + ONE_DAY
    return date_of(casino.house.refresh().entries[0].record.at)


def _sum(ledgers: list[ShardLedger], period: Period) -> ByTable:
    spans = list(period.spans())
    return total_by_table(
        each.spans[span] for each in ledgers for span in spans if span in each.spans
    )
