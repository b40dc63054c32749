"""Make the database hold the chosen copy of the log, in one transaction.

So a recovery that is stopped leaves no part of a log that the next one could take for the whole.
"""

from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from service.log.envelope import CorruptLog
from service.projections.runner import Runner
from service.recovery.choice import LogCopy, ShardCopy
from service.recovery.database import Attachment
from service.recovery.sources import PAGE
from service.store.database import archive, cursors
from service.store.database.connection import Database
from service.store.database.identity import save_identity
from service.store.database.moving import copy_tables
from service.store.log import Log
from service.store.redis.bookmarks import claim_database


def fill_database(
    log: Log,
    runner: Runner,
    attachment: Attachment,
    chosen: LogCopy,
    epoch: int,
    previous: Database | None,
) -> int:
    """Make the database the store's own, in `epoch`. Gives how many events it lacked.

    It also gets, from the `previous` one, all that is not derived from the log.
    """
    database, added = log.database, 0
    with database.transaction(exclusive=True):
        identity = attachment.take(chosen.house)
        # From here no worker of an earlier epoch can write.
        database.write([save_identity(replace(identity, epoch=epoch))])
        if previous:
            derived = [table for each in runner.projections.values() for table in each.tables]
            copy_tables(previous, database, leave_out=derived)
        for copy in chosen.shards:
            lacked, displaced = _fill_shard(database, copy, epoch, cut=identity.epoch != epoch)
            added += lacked
            if displaced:  # every shard's results rest on the house, which is in shard 0
                shards = [copy.shard] if copy.shard else range(len(chosen.shards))
                database.write(runner.starting_over(shards))
    claim_database(log.connection, identity.id, replace=True)
    return added


def _fill_shard(database: Database, copy: ShardCopy, epoch: int, cut: bool) -> tuple[int, bool]:
    """How many events the database lacked, and whether any of its own were moved aside.

    Without `cut`, it keeps any events after the copy's end, which a worker has archived meanwhile.
    """
    shard, start = copy.shard, copy.start - copy.start % archive.BLOCK
    lines, end = copy.lines(start), cursors.hold(database, archive.NAME, shard)
    size = copy.size if cut else max(copy.size, end)
    lacked, displaced = 0, size < end
    for first in range(start + 1, max(copy.size, end) + 1, PAGE):
        held: dict[int, bytes] = {}
        with suppress(CorruptLog):  # a damaged block holds nothing to keep
            held = dict(archive.lines_between(database, shard, first, first + PAGE - 1))
        wanted = ({} if cut else held) | dict(islice(lines, PAGE))
        if wanted != held:
            aside, blocks = held.items() - wanted.items(), sorted(wanted.items())
            database.write([archive.kept_aside(shard, epoch, aside), archive.saved(shard, blocks)])
            lacked += len(wanted.items() - held.items())
            displaced |= bool(aside)
    database.write([archive.cut(shard, size), cursors.placed(archive.NAME, {shard: size})])
    return lacked, displaced
