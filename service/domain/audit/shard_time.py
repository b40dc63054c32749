"""A shard's events are in the order in which they were written, so their times must be too."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from math import inf

from msgspec import Struct

from service.clock import unix_time
from service.domain.audit.faults import Fault, FaultKind, fault_at
from service.domain.audit.key_spans import KeySpans
from service.domain.events.declaration import Who
from service.domain.events.house import DayClosed, LogRestored
from service.domain.events.records import Entry
from service.domain.house.timeline import Timeline

_DAY = 24 * 3600
_TO_THE_SECOND = len("2026-03-04T12:00:00")


class Reached(Struct, gc=False):
    """How far a shard is checked, and the time that its events so far have reached."""

    position: int = 0
    time: float = 0


class ShardTime:
    """A time past the `horizon` is in the future. Later events are not held to it."""

    def __init__(
        self,
        house: Timeline,
        keys: KeySpans,
        shard: int,
        reached: Reached,
        allowance: int,
        horizon: float,
    ) -> None:
        self._shard, self._reached, self._horizon = shard, reached, horizon
        self._allowance = allowance if house.entries else inf  # one history is no whole shard
        marks = (mark for mark in _marks(house, keys, shard) if mark[1] <= horizon)
        ahead = sorted((mark for mark in marks if mark[0] >= reached.position), reverse=True)
        self._marks: list[tuple[float, float]] = [(inf, 0), *ahead]

    def follow(self, entries: Iterable[Entry]) -> Iterator[Fault]:
        """An event in the same second as the one before it needs no look, which saves time."""
        reached, marks, second = self._reached, self._marks, "none"
        for entry in entries:
            record = entry.record
            reached.position = entry.position
            while marks[-1][0] < entry.position:
                reached.time, second = max(reached.time, marks.pop()[1]), "none"
            if record.at.startswith(second):
                continue
            try:
                time = unix_time(record.at)
            except ValueError:
                detail = f"There is no such time as {record.at}."
                yield fault_at(FaultKind.ILLEGAL_EVENT, detail, self._shard, entry)
                continue
            if record.actor == Who.DEMO:
                continue
            second, behind = record.at[:_TO_THE_SECOND], reached.time - time
            if behind > self._allowance:
                detail = f"The event is dated {lapse(behind)} before an earlier one of its shard."
                yield fault_at(FaultKind.WRONG_TIME, detail, self._shard, entry)
            # After a jump back, go on from the new time, so that one jump makes one fault.
            if behind > self._allowance or (behind < 0 and time <= self._horizon):
                reached.time = time


def size_in(event: DayClosed | LogRestored, shard: int) -> int:
    return event.sizes[shard] if shard < len(event.sizes) else 0


def end_of_day(day: str) -> float:
    return unix_time(f"{day}T00:00:00.000Z") + _DAY


def lapse(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def _marks(house: Timeline, keys: KeySpans, shard: int) -> Iterator[tuple[int, float]]:
    """Sizes of the shard that the house recorded, each with a time that later events follow."""
    for entry, time in zip(house.entries, keys.times, strict=True):
        event = entry.record.data
        if isinstance(event, LogRestored):
            yield size_in(event, shard), time
        elif isinstance(event, DayClosed):
            with suppress(ValueError):
                yield size_in(event, shard), min(time, end_of_day(event.day))
