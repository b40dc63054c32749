"""The house's history, cached in each process and read again once it is `max_age` seconds old."""

import math
import time

from service.clock import Clock
from service.domain.events.records import seal
from service.domain.house.decide import HouseCommand, decide
from service.domain.house.state import House
from service.domain.house.timeline import Timeline
from service.log.envelope import HOUSE, CorruptLog
from service.log.origins import origin_of
from service.log.receipts import Mark
from service.refusals import Refusal
from service.store.log import Log, seq_written
from service.store.refusals import Contended, IndexIncomplete, LogBehind, NoStore

_ATTEMPTS = 50


class HouseStore:
    def __init__(self, log: Log, clock: Clock, max_age: float) -> None:
        self._log, self._clock, self._max_age = log, clock, max_age
        self._timeline = Timeline()
        self._read_at = -math.inf

    @property
    def last_read(self) -> House:
        """The house as this process last read it, which asks nothing of Redis."""
        return self._timeline.latest

    def current(self) -> House:
        """The house as it stood at most `max_age` seconds ago."""
        stale = time.monotonic() - self._read_at >= self._max_age
        return self.refresh().latest if stale else self._timeline.latest

    def last_known(self, refresh: bool = False) -> House:
        """The current house or, while the log is damaged, the last one that could be read."""
        try:
            return self.refresh().latest if refresh else self.current()
        except (CorruptLog, IndexIncomplete, LogBehind):
            if not self._timeline.entries or self._restored_since(self._timeline):
                raise
            return self._timeline.latest

    def refresh(self) -> Timeline:
        """The house's whole history, as it stands now."""
        timeline = self._read()
        if not timeline.entries:
            if self._log.scan(0, 0, 1):
                raise IndexIncomplete(0)
            raise NoStore
        return timeline

    def execute(
        self, command: HouseCommand, actor: str, key: str | None = None
    ) -> tuple[Mark, bool]:
        """Give the command's last event, and whether this idempotency `key` had already run it."""
        origin = origin_of(HOUSE, command, actor, key)
        for _ in range(_ATTEMPTS):
            timeline = self._read()
            seq = seq_written(origin.command, (it.record for it in timeline.entries), self._clock)
            if earlier := self._log.written_by(HOUSE, origin, seq):
                return self._log.mark_of(earlier[-1]), key is not None
            house = timeline.latest
            try:
                events = decide(house, command)
            except Refusal:
                if self._read() is timeline:
                    raise
                continue
            if not events:
                return self._log.mark_of(timeline.entries[-1]), False
            entries = seal(HOUSE, house.head, max(self._clock(), house.head.at), origin, events)
            if mark := self._log.append(entries):
                self._read_at = -math.inf
                return mark, False
        raise Contended("The house is changing too fast. Try again.")

    def wait_until_known(self) -> None:
        """Return once every process must have seen what is recorded now."""
        time.sleep(self._max_age)

    def _read(self) -> Timeline:
        started = time.monotonic()
        known = Timeline() if self._restored_since(self._timeline) else self._timeline
        added = list(self._log.follow(HOUSE, len(known.entries)))
        timeline = known.extended(added) if added else known
        if self._restored_since(timeline):
            raise LogBehind(f"it is from before epoch {self._log.watermarks.saved.epoch}")
        if added:
            self._log.watermarks.raise_to(0, added[-1].position, added[-1].record.command)
            self._log.watermarks.house_epoch = timeline.latest.epoch
        if timeline.entries and _age(timeline) >= _age(self._timeline):
            self._timeline, self._read_at = timeline, started
        return timeline

    def _restored_since(self, timeline: Timeline) -> bool:
        return timeline.latest.epoch < self._log.watermarks.saved.epoch


def _age(timeline: Timeline) -> tuple[int, int]:
    return timeline.latest.epoch, len(timeline.entries)
