"""Ranges of UTC days, and the spans by which totals are kept.

A span is a year, month, day or hour, named by the start of its instants: `2026`, `2026-12`,
`2026-12-25`, `2026-12-25T09`. Any range is a few dozen spans at most, however long it is.
"""

from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from service.clock import Instant

YEAR, MONTH, DAY, HOUR = 4, 7, 10, 13  # the length of each kind of span's name
INTERVALS = {"hour": HOUR, "day": DAY, "month": MONTH}
FIRST_DAY = date(1970, 1, 1)
ONE_DAY = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Period:
    """Both days are included."""

    first: date
    last: date

    @classmethod
    def of(cls, day: date) -> "Period":
        return cls(day, day)

    @classmethod
    def asked(cls, first: date | None, last: date | None, today: date) -> "Period":
        """An end that is left out is today, or as near to it as the other end allows."""
        return cls(first or min(today, last or today), last or max(today, first or today))

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    @property
    def start(self) -> Instant:
        return start_of(str(self.first))

    @property
    def end(self) -> Instant:
        """The first instant after the period."""
        return start_of(str(self.last + ONE_DAY))

    @property
    def before(self) -> "Period":
        return Period(FIRST_DAY, self.first - ONE_DAY)

    def widened(self, days: int) -> "Period":
        return Period(self.first - timedelta(days), self.last + timedelta(days))

    def spans(self, longest: int = YEAR) -> Iterator[str]:
        """The fewest spans, none longer than `longest`, that cover the period exactly."""
        day = self.first
        while day <= self.last:
            if longest == HOUR:
                yield from (f"{day}T{hour:02}" for hour in range(24))
                day += ONE_DAY
            else:
                kind, last = self._longest_from(day, longest)
                yield str(day)[:kind]
                day = last + ONE_DAY

    def _longest_from(self, day: date, longest: int) -> tuple[int, date]:
        if day.day == 1:
            if longest == YEAR and day.month == 1 and date(day.year, 12, 31) <= self.last:
                return YEAR, date(day.year, 12, 31)
            month_end = day.replace(day=monthrange(day.year, day.month)[1])
            if longest <= MONTH and month_end <= self.last:
                return MONTH, month_end
        return DAY, day


def start_of(span: str) -> Instant:
    return span + "0000-01-01T00:00:00.000Z"[len(span) :]


def date_of(at: Instant) -> date:
    return date.fromisoformat(at[:DAY])


def is_real(at: Instant) -> bool:
    """A forged event may have a 13th month."""
    try:
        datetime.fromisoformat(at)
    except ValueError:
        return False
    return True
