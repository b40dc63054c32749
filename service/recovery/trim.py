"""Drop a shard's oldest events from Redis, so that its memory does not grow with the casino's age.

An event leaves only when every projection has passed it, the shard keeps enough newer ones, and
the database's copy, read back just now, is the very event that a checkpoint signs.
"""

import math
import random
import time
from collections.abc import Iterable
from itertools import starmap

from service.domain.events.records import read_entry
from service.log.checkpoints import read_checkpoint
from service.log.envelope import CorruptLog, Line
from service.projections.runner import Runner
from service.projections.tree import Tree
from service.settings import Settings
from service.store.database import archive
from service.store.database.connection import DatabaseUnavailable
from service.store.database.identity import read_identity
from service.store.database.safety import database_dangers
from service.store.house import HouseStore
from service.store.log import PAGE, Log
from service.store.redis.indexes import dropping
from service.store.redis.keys import keys_of
from service.store.redis.safety import is_waived
from service.store.shared_settings import SharedSettingsStore


class Trimmer:
    def __init__(
        self,
        log: Log,
        house: HouseStore,
        tree: Tree,
        runner: Runner,
        shared: SharedSettingsStore,
        settings: Settings,
    ) -> None:
        self._log, self._database, self._house = log, log.database, house
        self._tree, self._runner, self._shared = tree, runner, shared
        self._settings = settings

    def trimmable(self) -> dict[int, range]:
        """Each shard's positions that may leave Redis once the database's copy is checked."""
        if (keep := self._shared.current().events_kept) is None:
            return {}
        log, signed = self._log, self._log.watermarks.saved.sizes
        marks = log.streams.marks(range(len(signed)))
        ends = [min(each.size - keep, size) for each, size in zip(marks, signed, strict=True)]
        if all(end <= each.trimmed for each, end in zip(marks, ends, strict=True)):
            return {}
        ends = self._runner.passed(ends)
        spans = (range(each.trimmed + 1, end + 1) for each, end in zip(marks, ends, strict=True))
        return {shard: span for shard, span in enumerate(spans) if span}

    def trim(self, shards: Iterable[int] = (), seconds: float = math.inf) -> None:
        """Trim these shards, or all, for about `seconds`. A damaged one raises after the others."""
        self._check_durable()
        deadline, log = time.monotonic() + seconds, self._log
        # Read first: a restore or a rebuild after this changes the build, which stops the trim.
        builds = log.streams.builds(list(shards or range(log.shards)))
        spans, damage = self.trimmable(), None
        for shard in random.sample(list(builds), len(builds)):
            try:
                span = spans.get(shard, range(0))
                while span and time.monotonic() < deadline:
                    if not self._trim_page(shard, builds[shard], span[:PAGE]):
                        break
                    span = span[PAGE:]
            except CorruptLog as error:
                damage = error
        if damage:
            raise damage

    def _check_durable(self) -> None:
        """Refuse to trim if the database could lose commits. Its settings can change any time."""
        for danger in database_dangers(self._database):
            if not is_waived(danger, self._settings):
                raise DatabaseUnavailable(
                    f"Nothing is trimmed. {danger.detail}"
                    f" Or accept that with --waive {danger.check}."
                )

    def _trim_page(self, shard: int, build: bytes, page: range) -> bool:
        lines = archive.lines_between(self._database, shard, page[0], page[-1])
        if not self._is_safely_archived(shard, page, lines):
            if self._log.streams.marks([shard])[0].trimmed >= page[0]:
                return False  # another worker has trimmed it
            raise CorruptLog(
                f"Events {page[0]} to {page[-1]} of shard {shard} stay in Redis: the database's"
                " copy differs from what the checkpoint signs. See the findings."
            )
        writes = dropping(keys_of(shard), self._log.streams.mac, starmap(read_entry, lines))
        return self._log.streams.trim(shard, build, page[0] - 1, page[-1], writes)

    def _is_safely_archived(self, shard: int, page: range, lines: list[Line]) -> bool:
        signed, identity = self._log.watermarks.saved.of(shard), read_identity(self._database)
        if signed is None or identity is None or len(lines) != len(page):
            return False
        checkpoint = read_checkpoint(signed.note)
        return (
            checkpoint.epoch == identity.epoch == self._house.current().epoch
            and self._tree.is_signed(checkpoint, page[0] - 1, lines)
        )
