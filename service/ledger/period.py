"""A range of whole UTC days."""

from dataclasses import dataclass
from datetime import date, timedelta


@dataclass(frozen=True, slots=True)
class Period:
    """Both days are included."""

    first: date
    last: date

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def widened(self, days: int) -> "Period":
        return Period(self.first - timedelta(days), self.last + timedelta(days))
