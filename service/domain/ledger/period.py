"""Ranges of days in a time zone, and the spans of time by which totals are kept and shown.

A span is a local month or day, such as `2026-12` or `2026-12-25`, or an hour, which is named by its
first instant because a local clock may show an hour twice.
"""

from dataclasses import dataclass
from datetime import date, timedelta

from service.clock import Instant, day_of, later, midnight, unix_time
from service.domain.brands import UTC

MONTH, DAY, HOUR = 7, 10, 13  # the length of each kind of span's name
INTERVALS = {"hour": HOUR, "day": DAY, "month": MONTH}
FIRST_DAY = date(1970, 1, 1)
ONE_DAY = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Period:
    """The days from `first` to `last`, with both included."""

    first: date
    last: date
    zone: str = UTC

    @classmethod
    def of(cls, day: date, zone: str = UTC) -> "Period":
        return cls(day, day, zone)

    @classmethod
    def asked(cls, first: date | None, last: date | None, today: date) -> "Period":
        """An end that is left out is today, or as near to it as the other end allows."""
        return cls(first or min(today, last or today), last or max(today, first or today))

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    @property
    def start(self) -> Instant:
        return midnight(self.first, self.zone)

    @property
    def end(self) -> Instant:
        """The first instant after the period."""
        return midnight(self.last + ONE_DAY, self.zone)

    def widened(self, days: int) -> "Period":
        return Period(self.first - timedelta(days), self.last + timedelta(days), self.zone)

    def in_zone(self, zone: str) -> "Period":
        return Period(self.first, self.last, zone)

    def spans(self, kind: int) -> dict[str, Instant]:
        """Each hour, day or month that the period touches, in order, with its start in it."""
        if kind == HOUR:
            start, seconds = self.start, int(unix_time(self.end) - unix_time(self.start))
            hours = (later(start, timedelta(seconds=n)) for n in range(0, seconds, 3600))
            return {hour: hour for hour in hours}
        firsts: dict[str, date] = {}
        for day in (self.first + timedelta(n) for n in range((self.last - self.first).days + 1)):
            firsts.setdefault(str(day)[:kind], day)
        return {span: midnight(day, self.zone) for span, day in firsts.items()}


def quarter_of(at: Instant) -> Instant:
    """The start of the quarter of an hour. A day in any time zone is made of whole quarters."""
    minute = int(at[HOUR + 1 : HOUR + 3])
    return start_of(f"{at[:HOUR]}:{minute - minute % 15:02}")


def start_of(span: str) -> Instant:
    return span + "0000-01-01T00:00:00.000Z"[len(span) :]


def date_of(at: Instant, zone: str = UTC) -> date:
    return date.fromisoformat(day_of(at, zone))
