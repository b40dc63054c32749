"""Notice a Redis that has lost events. A shard's watermark is an event that it must still have.

That is the last event of the saved checkpoint, or the last one that this process has shown to a
caller, whichever is later. The Lua scripts check it, so the check costs no round trip, and a shard
that has lost events takes no new ones in their place.

A hold stops one history, or a whole shard, that was tampered with. It is stored as a missing event
is, outside Redis, so whoever can write to Redis cannot lift it. It ends with its epoch.
"""

import math
import threading
import time
from collections.abc import Collection
from contextlib import AbstractContextManager, suppress
from typing import Protocol

from service.log.checkpoints import CheckpointSet, Watermark
from service.refusals import Unavailable

_MAX_AGE = 0.02  # far less than Redis takes to restart or fail over
_HOLD = "hold:"  # starts a hold's `command`, and is followed by its history, if it has one


class CheckpointStorage(Protocol):
    """What is known of the log outside Redis, so that a Redis that lost events cannot hide it."""

    def poll(self) -> tuple[CheckpointSet, list[Watermark]]:
        """The latest checkpoints, and their epoch's missing events. Cheap enough for a request."""

    def read(self) -> CheckpointSet: ...

    def save(self, checkpoints: CheckpointSet) -> None:
        """Save these checkpoints. The last ones of an earlier epoch are kept, as evidence."""

    def why_unwritable(self) -> str | None:
        """Why `save` would fail now, as far as that can be known beforehand."""

    def note_missing(self, epoch: int, watermark: Watermark) -> None: ...

    def note_found(self, epoch: int, watermark: Watermark) -> None: ...

    def locked(self, wait: bool = True) -> AbstractContextManager[None]:
        """Be the one process that may save, or raise BlockingIOError rather than wait."""


class Watermarks:
    def __init__(self, storage: CheckpointStorage, max_age: float) -> None:
        self.storage, self._max_age = storage, min(max_age, _MAX_AGE)
        self._saved, self._read_at = CheckpointSet(), -math.inf
        self._missing: list[Watermark] = []
        self._holds: dict[tuple[int, str], Watermark] = {}
        self._shown: dict[int, Watermark] = {}
        self._reading = threading.RLock()
        self.house_epoch = 1  # as this process last read it

    @property
    def epoch(self) -> int:
        """The log's epoch: the checkpoints' during a restore, and the house's if they are lost."""
        return max(self.saved.epoch, self.house_epoch)

    @property
    def saved(self) -> CheckpointSet:
        self._keep_fresh()
        return self._saved

    @property
    def missing(self) -> list[Watermark]:
        """The events that any process has found the log to lack. They may be back since."""
        self._keep_fresh()
        return self._missing

    @property
    def holds(self) -> Collection[tuple[int, str]]:
        """The shard and history of each hold. A whole shard's history is empty."""
        self._keep_fresh()
        return self._holds

    def of(self, shard: int) -> Watermark:
        checkpoint, shown = self.saved.of(shard), self._shown.get(shard)
        size = checkpoint.size if checkpoint else 0
        return shown if shown and shown.position >= size else Watermark(shard, size)

    def raise_to(self, shard: int, position: int, command: str) -> None:
        if shard not in self._shown or position > self._shown[shard].position:
            self._shown[shard] = Watermark(shard, position, command)

    def report(self, watermark: Watermark) -> None:
        """Record outside Redis that an event is missing, so every process knows, restarted too."""
        if watermark not in self.missing:
            with suppress(OSError, Unavailable):  # this process refuses either way
                self.storage.note_missing(self._saved.epoch, watermark)
            self.read()

    def hold(self, shard: int, history: str = "") -> None:
        """Make every process refuse this history's commands, or else the whole shard's."""
        if (shard, history) not in self.holds:
            self.storage.note_missing(self._saved.epoch, Watermark(shard, 0, _HOLD + history))
            self.read()

    def lift_holds(self, shard: int) -> None:
        self.read()
        for hold in self._holds.values():
            if hold.shard == shard:
                self.storage.note_found(self._saved.epoch, hold)
        self.read()

    def read(self) -> None:
        with self._reading:
            started, (saved, noted) = time.monotonic(), self.storage.poll()
            holds = [each for each in noted if each.command.startswith(_HOLD)]
            self._holds = {(each.shard, each.command.removeprefix(_HOLD)): each for each in holds}
            self._missing = [each for each in noted if each not in holds]
            if saved.epoch > self._saved.epoch:
                self._shown = {}
            self._saved, self._read_at = saved, started

    def _keep_fresh(self) -> None:
        wanted = time.monotonic() - self._max_age
        if self._read_at <= wanted:
            with self._reading:  # one thread reads for all that are waiting
                if self._read_at <= wanted:
                    self.read()
