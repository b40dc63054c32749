"""Derive everything again from a shard's events: its indexes and snapshots, and its read models.

It is safe beside a running API and workers. The shard answers 503 while Redis's indexes are made.
After that, only what needs the database's indexes waits, until the workers have caught up.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

import msgspec

from service.adapters.database import archive, cursors
from service.adapters.files.durable import write_durably
from service.adapters.redis.reindex import Reindex
from service.app.casino import Casino
from service.domain.audit.soundness import replay_shard
from service.domain.events.records import legible
from service.log.envelope import CorruptLog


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
            rebuild_fenced(casino, shard, Reindex(log.connection, shard))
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
        size, entries = _foreign_entries(casino, shard)
        if not entries:
            return discarded
        name = f"shard-{shard:04}-{next(iter(entries))}.json"
        write_durably(casino.settings.data_dir / "discarded" / name, msgspec.json.encode(entries))
        casino.log.streams.discard(shard, size, entries)
        discarded += entries


def _check_sound(casino: Casino, shard: int) -> None:
    """Foreign entries are taken in only if all are events that continue their histories."""
    log = casino.log
    size, foreign = _foreign_entries(casino, shard)
    lines = chain.from_iterable(log.pages(shard))
    if not foreign:
        replay_shard(lines, shard, log.shards)
        return
    with suppress(CorruptLog):
        replay_shard(lines, shard, log.shards)
        following = [f"{size + n}-0" for n in range(1, len(foreign) + 1)]
        if list(foreign) == following and all(foreign.values()):
            return
    raise CorruptLog(
        f"No command of this server added the entry {next(iter(foreign))} of shard {shard}, and"
        f" it is no sound event. Run `rebuild --shard {shard} --discard-foreign` with the"
        " --redis-url of Redis's admin user. That keeps a copy of what it deletes."
    )


def _foreign_entries(casino: Casino, shard: int) -> tuple[int, dict[str, list[bytes]]]:
    """The shard's size, and the entries after it.

    Those are foreign: no command of this server wrote them, and none can append after them.
    Where the indexes are gone, the shard counts as ending with its last readable event.
    """
    log = casino.log
    (last,), (marks,) = log.streams.highest_ids([shard]), log.streams.marks([shard])
    archived = cursors.positions(casino.database, archive.NAME)[shard]
    size = max(marks.size, archived, log.watermarks.of(shard).position)
    if marks.size > 0 and last <= (size, 0):
        return size, {}
    for page in log.pages(shard, size) if marks.size <= 0 else ():
        size = max((position for position, raw in page if legible(raw)), default=size)
    return size, log.streams.entries_after(shard, size)
