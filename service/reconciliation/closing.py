"""Closing each day: recording its totals in the log, once they are complete and checked."""

from contextlib import suppress
from datetime import date, timedelta

from service.casino import Casino
from service.clock import later
from service.domain.events.house import DayClosed
from service.domain.house.decide import Enact
from service.domain.house.guards import AlreadyClosed
from service.domain.ledger.period import ONE_DAY, Period, date_of
from service.projections.lag import lag_at, lags
from service.projections.ledger.periods import summary
from service.projections.ledger.projection import Ledger
from service.reconciliation.sweep import is_ledger_sound
from service.store.database import cursors

ACTOR = "system:close-day"
GRACE = timedelta(minutes=15)
_DAYS_AT_ONCE = 31


def days_to_close(casino: Casino) -> list[date]:
    """The days whose grace period is over, once the ledger has counted up to that period's end."""
    first, now = _first_open_day(casino), casino.clock()
    if later(Period.of(first).end, GRACE) > now:
        return []
    counted = lags(casino)[Ledger.name].as_of
    days = (first + timedelta(number) for number in range(_DAYS_AT_ONCE))
    return [day for day in days if later(Period.of(day).end, GRACE) <= counted]


def close_days(casino: Casino) -> None:
    casino.clock_guard()  # a day that is closed too early stays closed
    days, log, database = [*map(Period.of, days_to_close(casino))], casino.log, casino.database
    if not (days and is_ledger_sound(casino)):
        return
    with database.snapshot():
        sizes = tuple(cursors.positions(database, Ledger.name))
        closed = [
            DayClosed(str(d.first), summary(database, d).closing_totals(), sizes) for d in days
        ]
    # Check the lag again, on the cursors read with the totals: a rebuild may have emptied the
    # ledger since `days_to_close` looked.
    if lag_at(log, sizes, log.sizes(), casino.clock()).as_of >= days[-1].end:
        for event in closed:
            with suppress(AlreadyClosed):  # by another worker
                casino.house.execute(Enact((event,)), ACTOR)


def _first_open_day(casino: Casino) -> date:
    if closed := casino.house.current().closed_through:
        return date.fromisoformat(closed) + ONE_DAY
    return date_of(casino.house.refresh().entries[0].record.at)
