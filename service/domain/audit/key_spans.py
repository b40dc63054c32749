"""When each event of the house happened, and so when each of its keys was in use."""

from math import inf, nan
from typing import NamedTuple

from service.clock import unix_time
from service.domain.events import house as events
from service.domain.house.timeline import Timeline

STAFF = "staff:"


class TimeInUse(NamedTuple):
    """In seconds since 1970."""

    start: float
    end: float = inf


class KeySpans:
    """`times[n]` dates the house's event n + 1. `roles` and `staff` are by actor.

    A seed key's span ends when the next key is added.
    """

    def __init__(self, house: Timeline) -> None:
        self.times = [_seconds(entry.record.at) for entry in house.entries]
        self.roles: dict[str, events.StaffRole] = {}
        self.staff: dict[str, TimeInUse] = {}
        self.seed_keys: dict[str, TimeInUse] = {}
        for entry, time in zip(house.entries, self.times, strict=True):
            event = entry.record.data
            if isinstance(event, events.StaffKeyIssued):
                self.roles.setdefault(STAFF + event.name, event.role)
                self.staff.setdefault(STAFF + event.name, TimeInUse(time))
            elif isinstance(event, events.StaffKeyRevoked) and STAFF + event.name in self.staff:
                _end(self.staff, STAFF + event.name, time)
            elif isinstance(event, events.SeedKeyAdded) and event.key not in self.seed_keys:
                if self.seed_keys:
                    _end(self.seed_keys, next(reversed(self.seed_keys)), time)
                self.seed_keys[event.key] = TimeInUse(time)


def _end(spans: dict[str, TimeInUse], name: str, time: float) -> None:
    spans[name] = TimeInUse(spans[name].start, min(spans[name].end, time))


def _seconds(at: str) -> float:
    """An impossible date is a fault of its own event.

    It becomes NaN, so that every comparison with it is false, and no other event is blamed.
    """
    try:
        return unix_time(at)
    except ValueError:
        return nan
