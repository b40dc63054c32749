"""Closing each brand's day: recording its totals in the log, once they are complete and checked."""

from contextlib import suppress
from datetime import date, timedelta

from service.clock import Clock, Instant, later
from service.domain.events.declaration import Who
from service.domain.events.house import DayClosed
from service.domain.house.decide import Enact
from service.domain.house.guards import AlreadyClosed
from service.domain.house.state import House
from service.domain.house.timeline import Timeline
from service.domain.ledger.period import ONE_DAY, Period
from service.domain.markets import Selection, home_market
from service.projections.lag import lag_at, lag_of
from service.projections.ledger.periods import summaries
from service.projections.ledger.projection import Ledger
from service.reconciliation.sweep import Sweeper
from service.store.clock_guard import ClockGuard
from service.store.database import cursors
from service.store.database.connection import Database
from service.store.house import HouseStore
from service.store.log import Log

GRACE = timedelta(minutes=15)
_DAYS_AT_ONCE = 31


class DayCloser:
    def __init__(
        self, log: Log, house: HouseStore, sweeper: Sweeper, clock_guard: ClockGuard, clock: Clock
    ) -> None:
        self._log, self._database, self._house = log, log.database, house
        self._sweeper, self._clock_guard, self._clock = sweeper, clock_guard, clock

    def days_to_close(self) -> list[tuple[str, Period]]:
        """Each brand's days whose grace period is over, once the ledger has counted to its end."""
        now, timeline = self._clock(), self._house.refresh()
        firsts = [(brand, _first_open_day(timeline, brand)) for brand in timeline.latest.brands]
        if not (due := [(brand, day) for brand, day in firsts if _is_over(day, now)]):
            return []
        counted = lag_of(self._log, Ledger.name, now).as_of
        return [
            (brand, day)
            for brand, first in due
            for number in range(_DAYS_AT_ONCE)
            if _is_over(day := Period.of(first.first + timedelta(number), first.zone), counted)
        ]

    def close_days(self) -> None:
        self._clock_guard()  # a day that is closed too early stays closed
        days, log, database = self.days_to_close(), self._log, self._database
        if not (days and self._sweeper.is_ledger_sound()):
            return
        house = self._house.refresh().latest
        with database.snapshot():
            sizes = tuple(cursors.positions(database, Ledger.name))
            closed = [_closing(database, house, brand, day, sizes) for brand, day in days]
        # Check the lag again, on the cursors read with the totals: a rebuild may have emptied the
        # ledger since `days_to_close` looked.
        if lag_at(log, sizes, log.sizes(), self._clock()).as_of >= max(day.end for _, day in days):
            for event in closed:
                with suppress(AlreadyClosed):  # by another worker
                    self._house.execute(Enact((event,)), Who.CLOSE_DAY.value)


def _first_open_day(timeline: Timeline, brand: str) -> Period:
    house = timeline.latest
    if closed := house.closed_through.get(brand):
        first = date.fromisoformat(closed) + ONE_DAY
    else:
        first = date.fromisoformat(timeline.first_day(brand))
    return Period.of(first, house.brands[brand].time_zone)


def _is_over(day: Period, at: Instant) -> bool:
    return later(day.end, GRACE) <= at


def _closing(
    database: Database, house: House, brand: str, day: Period, sizes: tuple[int, ...]
) -> DayClosed:
    figures = summaries(database, Selection(brand), day)
    totals = {each: figures[each].closing_totals() for each in Selection(brand).markets(house)}
    home = totals.pop(home_market(house), {})
    others = {market.currency: each for market, each in totals.items()}
    return DayClosed(str(day.first), home, sizes, brand, others)
