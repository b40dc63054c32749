"""How far each shard must reach: to its saved checkpoint, and to what this process has shown.

Scripts are handed the floor, so the check costs no round trip, and a shard that came back short
cannot grow past it with other events.
"""

import math
import threading
import time
from contextlib import suppress

from service.adapters.files.checkpoint_folder import CheckpointFolder, Watermark
from service.log.checkpoints import CheckpointSet

_MAX_AGE = 0.02  # far less than Redis takes to restart or fail over


class Watermarks:
    def __init__(self, folder: CheckpointFolder, max_age: float) -> None:
        self.folder, self._max_age = folder, min(max_age, _MAX_AGE)
        self._saved, self._read_at = CheckpointSet(), -math.inf
        self._missing: list[Watermark] = []
        self._shown: dict[int, Watermark] = {}
        self._reading = threading.Lock()

    @property
    def saved(self) -> CheckpointSet:
        self._keep_fresh()
        return self._saved

    @property
    def missing(self) -> list[Watermark]:
        """The events that any process has found the log to lack. They may be back since."""
        self._keep_fresh()
        return self._missing

    def of(self, shard: int) -> Watermark:
        checkpoint, shown = self.saved.of(shard), self._shown.get(shard)
        size = checkpoint.size if checkpoint else 0
        return shown if shown and shown.position >= size else Watermark(shard, size)

    def raise_to(self, shard: int, position: int, command: str) -> None:
        if shard not in self._shown or position > self._shown[shard].position:
            self._shown[shard] = Watermark(shard, position, command)

    def report(self, watermark: Watermark) -> None:
        """Tell every process, this one after a restart too, that the log lacks an event."""
        if watermark not in self.missing:
            with suppress(OSError):  # this process refuses either way
                self.folder.note_missing(self._saved.epoch, watermark)
            self.read()

    def read(self) -> None:
        started, saved = time.monotonic(), self.folder.read()
        if saved.epoch > self._saved.epoch:
            self._shown = {}
        self._missing = self.folder.missing(saved.epoch)
        self._saved, self._read_at = saved, started

    def _keep_fresh(self) -> None:
        wanted = time.monotonic() - self._max_age
        if self._read_at <= wanted:
            with self._reading:  # one thread reads for all that are waiting
                if self._read_at <= wanted:
                    self.read()
