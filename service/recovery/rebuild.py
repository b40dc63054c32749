"""Derive everything again from a shard's events: its indexes and snapshots, and its read models.

It is safe beside a running API and workers. The shard answers 503 while its recent events are
indexed in Redis: older ones are folded beforehand. After that, only what needs the database's
indexes waits, until the workers have caught up.
"""

from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

import msgspec

from service.clock import Clock
from service.domain.audit.soundness import NOTHING_FOLDED, Folded, replay_shard
from service.log.envelope import CorruptLog
from service.projections.runner import Runner
from service.recovery.head_start import before_live_keys
from service.store.clock_guard import ClockGuard
from service.store.database import archive, cursors
from service.store.files.durable import write_durably
from service.store.log import Log
from service.store.redis.reindex import Reindex


class Rebuilder:
    def __init__(
        self, log: Log, runner: Runner, data_dir: Path, clock_guard: ClockGuard, clock: Clock
    ) -> None:
        self._log, self._database, self._runner = log, log.database, runner
        self._data_dir, self._clock_guard, self._clock = data_dir, clock_guard, clock

    def rebuild(self, shards: Sequence[int] = ()) -> list[CorruptLog]:
        """Rebuild these shards, or all. A damaged one is left as it is, and its fault given."""
        self._clock_guard.in_step()  # a clock that is ahead would forget idempotency keys
        log, damage = self._log, []
        for shard in shards or range(log.shards):
            try:
                start = self._fold_past(shard)
            except CorruptLog as error:
                damage.append(error)
            else:
                self.rebuild_fenced(shard, Reindex(log.streams, shard), start)
                log.watermarks.lift_holds(shard)
        return damage

    def rebuild_fenced(self, shard: int, fence: Reindex, start: Folded = NOTHING_FOLDED) -> None:
        log, now = self._log, self._clock()
        self._database.write(self._runner.starting_over([shard]))
        after = before_live_keys(self._database, shard, start.size, now)
        trimmed = max(log.streams.first_position(shard) - 1, start.size)
        fence.run(log.pages(shard, after), trimmed, now, start)

    def discard_foreign_entries(self, shard: int) -> list[str]:
        """Delete the entries that no command added, and give their ids. A file keeps a copy."""
        discarded: list[str] = []
        while True:
            (marks,) = self._log.streams.marks([shard])
            size, entries = self._foreign_entries(shard)
            if not entries:
                return discarded
            name = f"shard-{shard:04}-{next(iter(entries))}.json"
            write_durably(self._data_dir / "discarded" / name, msgspec.json.encode(entries))
            self._log.streams.discard(shard, size, marks, entries)
            discarded += entries

    def _fold_past(self, shard: int) -> Folded:
        """Check that the whole shard is sound, and give what its trimmed events leave."""
        log = self._log
        if foreign := self._foreign_entries(shard)[1]:
            raise CorruptLog(
                f"No command of this server added the entry {next(iter(foreign))} of shard {shard}."
                f" Run `rebuild --shard {shard} --discard-foreign` with the --redis-url of Redis's"
                " admin user. That keeps a copy of what it deletes."
            )
        trimmed = max(log.streams.first_position(shard) - 1, 0)
        lines = chain.from_iterable(log.pages(shard))
        past = replay_shard(islice(lines, trimmed), shard, log.shards)
        replay_shard(lines, shard, log.shards, past)
        return past

    def _foreign_entries(self, shard: int) -> tuple[int, dict[str, list[bytes]]]:
        """The position of the shard's last authentic event, and the entries after it."""
        log = self._log
        (last,) = log.streams.highest_ids(
            [shard]
        )  # first, so that play meanwhile looks not foreign
        archived = cursors.positions(self._database, archive.NAME)[shard]
        size = max(archived, log.watermarks.of(shard).position)
        size = max((page[-1][0] for page in log.pages(shard, size)), default=size)
        return size, log.streams.entries_after(shard, size) if last > (size, 0) else {}
