"""Ranges of UTC days, and the spans of time by which totals are kept and shown.

A span is a month, day or hour, named by the start of its instants: `2026-12`, `2026-12-25`,
`2026-12-25T09`.
"""

from dataclasses import dataclass
from datetime import date, timedelta

from service.clock import Instant

MONTH, DAY, HOUR = 7, 10, 13  # the length of each kind of span's name
INTERVALS = {"hour": HOUR, "day": DAY, "month": MONTH}
FIRST_DAY = date(1970, 1, 1)
ONE_DAY = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Period:
    """The days from `first` to `last`, with both included."""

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

    def widened(self, days: int) -> "Period":
        return Period(self.first - timedelta(days), self.last + timedelta(days))

    def spans(self, kind: int) -> list[str]:
        """Each hour, day or month that the period touches, in order."""
        days = [str(self.first + timedelta(n)) for n in range((self.last - self.first).days + 1)]
        if kind == HOUR:
            return [f"{day}T{hour:02}" for day in days for hour in range(24)]
        return list(dict.fromkeys(day[:kind] for day in days))


def quarter_of(at: Instant) -> Instant:
    """The start of the quarter of an hour. A day in any time zone is made of whole quarters."""
    minute = int(at[HOUR + 1 : HOUR + 3])
    return start_of(f"{at[:HOUR]}:{minute - minute % 15:02}")


def start_of(span: str) -> Instant:
    return span + "0000-01-01T00:00:00.000Z"[len(span) :]


def date_of(at: Instant) -> date:
    return date.fromisoformat(at[:DAY])
