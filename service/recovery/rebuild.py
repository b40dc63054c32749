"""Derive everything again from a shard's events: its indexes and snapshots, and its read models.

It is safe beside a running API and workers. The shard answers 503 while Redis's indexes are made.
After that, only what needs the database's indexes waits, until the workers have caught up.
"""

from collections.abc import Sequence
from itertools import chain

import msgspec

from service.casino import Casino
from service.domain.audit.soundness import replay_shard
from service.log.envelope import CorruptLog
from service.store.database import archive, cursors
from service.store.files.durable import write_durably
from service.store.redis.reindex import Reindex


def rebuild_shards(casino: Casino, shards: Sequence[int] = ()) -> list[CorruptLog]:
    """Rebuild these shards, or all. One that is damaged is left as it is, and its fault given."""
    casino.clock_guard.in_step()  # a clock that is ahead would forget idempotency keys
    log, damage = casino.log, []
    for shard in shards or range(log.shards):
        try:
            _check_sound(casino, shard)
        except CorruptLog as error:
            damage.append(error)
        else:
            rebuild_fenced(casino, shard, Reindex(log.streams, shard))
            log.watermarks.lift_holds(shard)
    return damage


def rebuild_fenced(casino: Casino, shard: int, fence: Reindex) -> None:
    log = casino.log
    casino.database.write(casino.runner.starting_over([shard]))
    trimmed = max(log.streams.first_position(shard) - 1, 0)
    fence.run(log.pages(shard), trimmed, casino.clock())


def discard_foreign_entries(casino: Casino, shard: int) -> list[str]:
    """Delete the entries that no command added, and give their ids. A file keeps their fields."""
    discarded: list[str] = []
    while True:
        (marks,) = casino.log.streams.marks([shard])
        size, entries = _foreign_entries(casino, shard)
        if not entries:
            return discarded
        name = f"shard-{shard:04}-{next(iter(entries))}.json"
        write_durably(casino.settings.data_dir / "discarded" / name, msgspec.json.encode(entries))
        casino.log.streams.discard(shard, size, marks, entries)
        discarded += entries


def _check_sound(casino: Casino, shard: int) -> None:
    log = casino.log
    if foreign := _foreign_entries(casino, shard)[1]:
        raise CorruptLog(
            f"No command of this server added the entry {next(iter(foreign))} of shard {shard}."
            f" Run `rebuild --shard {shard} --discard-foreign` with the --redis-url of Redis's"
            " admin user. That keeps a copy of what it deletes."
        )
    replay_shard(chain.from_iterable(log.pages(shard)), shard, log.shards)


def _foreign_entries(casino: Casino, shard: int) -> tuple[int, dict[str, list[bytes]]]:
    """The position of the shard's last authentic event, and the entries after it."""
    log = casino.log
    (last,) = log.streams.highest_ids([shard])  # first, so that play meanwhile looks not foreign
    archived = cursors.positions(casino.database, archive.NAME)[shard]
    size = max(archived, log.watermarks.of(shard).position)
    size = max((page[-1][0] for page in log.pages(shard, size)), default=size)
    return size, log.streams.entries_after(shard, size) if last > (size, 0) else {}
