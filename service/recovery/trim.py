"""Drop a shard's oldest events from Redis, so that its memory does not grow with the casino's age.

An event leaves only when every projection has passed it, the shard keeps enough newer ones, and
the database's copy, read back just now, is the very event that a checkpoint signs.
"""

import math
import random
import time
from collections.abc import Iterable
from itertools import starmap

from service.casino import Casino
from service.domain.events.records import read_entry
from service.log.checkpoints import read_checkpoint
from service.log.envelope import CorruptLog, Line
from service.settings import KEEP_ALL
from service.store.database import archive, cursors
from service.store.database.connection import DatabaseUnavailable
from service.store.database.identity import read_identity
from service.store.database.safety import database_dangers
from service.store.log import PAGE
from service.store.redis.indexes import dropping
from service.store.redis.keys import keys_of
from service.store.redis.safety import is_waived


def events_kept(casino: Casino) -> int | None:
    """How many of each shard's events stay in Redis, or None if all do."""
    keep = casino.shared.current().keep_events
    return None if keep == KEEP_ALL else int(keep)


def trimmable(casino: Casino) -> dict[int, range]:
    """Each shard's positions that may leave Redis once the database's copy is checked."""
    if (keep := events_kept(casino)) is None:
        return {}
    log, signed = casino.log, casino.log.watermarks.saved.sizes
    marks = log.streams.marks(range(len(signed)))
    ends = [min(each.size - keep, size) for each, size in zip(marks, signed, strict=True)]
    if all(end <= each.trimmed for each, end in zip(marks, ends, strict=True)):
        return {}
    for cursor in cursors.read_cursors(casino.database):
        if cursor.projection in casino.runner.projections:
            ends[cursor.shard] = min(ends[cursor.shard], cursor.position)
    spans = (range(each.trimmed + 1, end + 1) for each, end in zip(marks, ends, strict=True))
    return {shard: span for shard, span in enumerate(spans) if span}


def trim(casino: Casino, shards: Iterable[int] = (), seconds: float = math.inf) -> None:
    """Trim these shards, or all, for about `seconds`. A damaged one raises after the others."""
    _check_durable(casino)
    deadline, log = time.monotonic() + seconds, casino.log
    # Read first: a restore or a rebuild after this changes the build, which stops the trim.
    builds = log.streams.builds(list(shards or range(log.shards)))
    spans, damage = trimmable(casino), None
    for shard in random.sample(list(builds), len(builds)):
        try:
            span = spans.get(shard, range(0))
            while span and time.monotonic() < deadline:
                if not _trim_page(casino, shard, builds[shard], span[:PAGE]):
                    break
                span = span[PAGE:]
        except CorruptLog as error:
            damage = error
    if damage:
        raise damage


def _check_durable(casino: Casino) -> None:
    """PostgreSQL's settings and standbys can change while a worker runs."""
    for danger in database_dangers(casino.database):
        if not is_waived(danger, casino.settings):
            raise DatabaseUnavailable(
                f"Nothing is trimmed. {danger.detail} Or accept that with --waive {danger.check}."
            )


def _trim_page(casino: Casino, shard: int, build: bytes, page: range) -> bool:
    lines = archive.lines_between(casino.database, shard, page[0], page[-1])
    if not _is_safely_archived(casino, shard, page, lines):
        if casino.log.streams.marks([shard])[0].trimmed >= page[0]:
            return False  # another worker has trimmed it
        raise CorruptLog(
            f"Events {page[0]} to {page[-1]} of shard {shard} stay in Redis: the database's copy"
            " differs from what the checkpoint signs. See the findings."
        )
    writes = dropping(keys_of(shard), casino.log.streams.mac, starmap(read_entry, lines))
    return casino.log.streams.trim(shard, build, page[0] - 1, page[-1], writes)


def _is_safely_archived(casino: Casino, shard: int, page: range, lines: list[Line]) -> bool:
    signed, identity = casino.log.watermarks.saved.of(shard), read_identity(casino.database)
    if signed is None or identity is None or len(lines) != len(page):
        return False
    checkpoint = read_checkpoint(signed.note)
    return (
        checkpoint.epoch == identity.epoch == casino.house.current().epoch
        and casino.tree.is_signed(checkpoint, page[0] - 1, lines)
    )
