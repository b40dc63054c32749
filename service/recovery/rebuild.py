"""Derive everything again from a shard's events: its indexes and snapshots, and its read models.

It is safe beside a running API and workers. The shard answers 503 while its recent events are
indexed in Redis: older ones are folded beforehand. After that, only what needs the database's
indexes waits, until the workers have caught up.
"""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import timedelta
from itertools import chain, islice
from pathlib import Path

import msgspec

from service.clock import Clock, Instant, later
from service.domain.audit.soundness import NOTHING_FOLDED, Folded, replay_shard
from service.domain.events.records import decode
from service.log.envelope import CorruptLog
from service.projections.runner import Runner
from service.store.clock_guard import ClockGuard
from service.store.database import archive, cursors
from service.store.files.durable import write_durably
from service.store.log import Log
from service.store.redis.keys import KEY_SECONDS
from service.store.redis.reindex import Reindex

_KEYS_LAST = timedelta(seconds=KEY_SECONDS, hours=1)  # a shard's times are only roughly in order


def reindex(log: Log, fence: Reindex, now: Instant, start: Folded = NOTHING_FOLDED) -> None:
    """Index a fenced shard in Redis. Of `start`, only events with live idempotency keys count."""
    shard, past = fence.shard, _fold_trimmed(log, fence.shard, start)

    def time_of(position: int) -> Instant:
        return decode(archive.lines_at(log.database, shard, [position])[position]).at

    expired = bisect_left(range(1, past.size + 1), later(now, -_KEYS_LAST), key=time_of)
    fence.run(past, log.pages(shard, expired), now)


def _fold_trimmed(log: Log, shard: int, start: Folded = NOTHING_FOLDED) -> Folded:
    """Go on from `start` to the last event that has left Redis."""
    count = max(log.streams.first_position(shard) - 1 - start.size, 0)
    lines = islice(chain.from_iterable(log.pages(shard, start.size)), count)
    return replay_shard(lines, shard, log.shards, start)


class Rebuilder:
    def __init__(
        self, log: Log, runner: Runner, data_dir: Path, clock_guard: ClockGuard, clock: Clock
    ) -> None:
        self._log, self._database, self._runner = log, log.database, runner
        self._data_dir, self._clock_guard, self._clock = data_dir, clock_guard, clock

    def rebuild(self, shards: Sequence[int] = ()) -> list[CorruptLog]:
        """Rebuild these shards, or all. A damaged one is left as it is, and its error given."""
        self._clock_guard.in_step()  # a clock that is ahead would forget idempotency keys
        log, sound, damage = self._log, [], []
        for shard in shards or range(log.shards):
            try:
                past = self._check_sound(shard)
            except CorruptLog as error:
                damage.append(error)
            else:
                reindex(log, Reindex(log.streams, shard), self._clock(), past)
                sound.append(shard)
        self._database.write(self._runner.starting_over(sound))
        for shard in sound:  # last, since the scrub holds a shard for as long as it has its finding
            log.watermarks.lift_holds(shard)
        return damage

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

    def _check_sound(self, shard: int) -> Folded:
        """Check that the whole shard is sound, and give the state after its trimmed events."""
        log = self._log
        if foreign := self._foreign_entries(shard)[1]:
            raise CorruptLog(
                f"No command of this server added the entry {next(iter(foreign))} of shard {shard}."
                f" Run `rebuild --shard {shard} --discard-foreign` with the --redis-url of Redis's"
                " admin user. That keeps a copy of what it deletes."
            )
        past = _fold_trimmed(log, shard)
        replay_shard(chain.from_iterable(log.pages(shard, past.size)), shard, log.shards, past)
        return past

    def _foreign_entries(self, shard: int) -> tuple[int, dict[str, list[bytes]]]:
        """The position of the shard's last authentic event, and the entries after it."""
        log = self._log
        (last,) = log.streams.highest_ids([shard])  # first, so that no later play looks foreign
        archived = cursors.positions(self._database, archive.NAME)[shard]
        size = max(archived, log.watermarks.of(shard).position)
        size = max((page[-1][0] for page in log.pages(shard, size)), default=size)
        return size, log.streams.entries_after(shard, size) if last > (size, 0) else {}
