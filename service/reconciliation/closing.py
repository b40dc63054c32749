"""Closing each day: recording its totals in the log, once they are complete and checked."""

from contextlib import suppress
from datetime import date, timedelta

from service.clock import Clock, later
from service.domain.events.house import DayClosed
from service.domain.house.decide import Enact
from service.domain.house.guards import AlreadyClosed
from service.domain.ledger.period import ONE_DAY, Period, date_of
from service.projections.lag import lag_at, lag_of
from service.projections.ledger.periods import summary
from service.projections.ledger.projection import Ledger
from service.reconciliation.sweep import Sweeper
from service.store.clock_guard import ClockGuard
from service.store.database import cursors
from service.store.house import HouseStore
from service.store.log import Log

ACTOR = "system:close-day"
GRACE = timedelta(minutes=15)
_DAYS_AT_ONCE = 31


class DayCloser:
    def __init__(
        self, log: Log, house: HouseStore, sweeper: Sweeper, clock_guard: ClockGuard, clock: Clock
    ) -> None:
        self._log, self._database, self._house = log, log.database, house
        self._sweeper, self._clock_guard, self._clock = sweeper, clock_guard, clock

    def days_to_close(self) -> list[date]:
        """The days whose grace period is over, once the ledger has counted to its end."""
        first, now = self._first_open_day(), self._clock()
        if later(Period.of(first).end, GRACE) > now:
            return []
        counted = lag_of(self._log, Ledger.name, self._clock()).as_of
        days = (first + timedelta(number) for number in range(_DAYS_AT_ONCE))
        return [day for day in days if later(Period.of(day).end, GRACE) <= counted]

    def close_days(self) -> None:
        self._clock_guard()  # a day that is closed too early stays closed
        days, log, database = [*map(Period.of, self.days_to_close())], self._log, self._database
        if not (days and self._sweeper.is_ledger_sound()):
            return
        with database.snapshot():
            sizes = tuple(cursors.positions(database, Ledger.name))
            closed = [
                DayClosed(str(d.first), summary(database, d).closing_totals(), sizes) for d in days
            ]
        # Check the lag again, on the cursors read with the totals: a rebuild may have emptied the
        # ledger since `days_to_close` looked.
        if lag_at(log, sizes, log.sizes(), self._clock()).as_of >= days[-1].end:
            for event in closed:
                with suppress(AlreadyClosed):  # by another worker
                    self._house.execute(Enact((event,)), ACTOR)

    def _first_open_day(self) -> date:
        if closed := self._house.current().closed_through:
            return date.fromisoformat(closed) + ONE_DAY
        return date_of(self._house.refresh().entries[0].record.at)
