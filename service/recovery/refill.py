"""Make the database hold the chosen copy of the log. That is all of `refill`, and half a restore.

It is one transaction, so a recovery that is stopped leaves no part of a log that the next one could
take for the whole.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from service.log.envelope import CorruptLog
from service.projections.runner import Runner
from service.recovery.attachment import Attachment
from service.recovery.choice import (
    Evidence,
    LogCopy,
    ShardCopy,
    choose,
    differs_from_redis,
    known_checkpoints,
)
from service.recovery.sources import PAGE, InRedis
from service.store.database import archive, cursors
from service.store.database.checkpoints import CheckpointTable
from service.store.database.connection import Database, DatabaseUnavailable
from service.store.database.identity import WrongDatabase, read_identity, save_identity
from service.store.database.migrations import known_revision, migrate
from service.store.database.moving import copy_tables
from service.store.log import Log
from service.store.redis.bookmarks import claim_database, database_id
from service.store.refusals import LogBehind
from service.store.vault import Vault


class Refiller:
    def __init__(
        self, log: Log, runner: Runner, attachment: Attachment, vault: Vault, data_dir: Path
    ) -> None:
        self._log, self._database, self._runner = log, log.database, runner
        self._attachment, self._vault, self._data_dir = attachment, vault, data_dir

    def refill(self, export: Path | None, previous_url: Path | str | None = None) -> int:
        """Make this database the store's own, and give how many events it lacked. No epoch starts.

        No event is written unless the longest proven copy is Redis's, and has all that was signed.
        """
        log = self._log
        with self.prepared(previous_url) as previous:
            signed = known_checkpoints(log, self._vault, self._data_dir)
            chosen, exported = choose(log, Evidence(signed), export, [previous, self._database])
            log.shards = chosen.house.shards  # the log cannot tell, if its first event is lost
            if previous and not previous.file:  # PostgreSQL keeps checkpoints and holds itself
                self._attachment.carry_over(*CheckpointTable(previous).poll())
            self._check_redis_lost_nothing(chosen, exported, signed.epoch)
            added = self.fill(chosen, chosen.house.epoch, previous)
        self._attachment.carry_over(signed)
        return added

    @contextmanager
    def prepared(
        self, previous_url: Path | str | None, replacing: bool = True
    ) -> Iterator[Database | None]:
        """Make this database's tables, and open the one that the store moves from, if there is one.

        Unless this one is `replacing` the store's own, it is refused if Redis records another.
        """
        self._database.stop_checking()
        self._attachment.create_tables(replacing)
        if previous_url is None:
            yield None
            return
        with closing(Database(previous_url)) as previous:
            yield previous if self._moves_from(previous) else None

    def fill(self, chosen: LogCopy, epoch: int, previous: Database | None) -> int:
        """Make the database the store's own, in `epoch`, and give how many events it lacked.

        It also gets, from the `previous` one, all that is not derived from the log.
        """
        database, runner, added = self._database, self._runner, 0
        with database.transaction(exclusive=True):
            identity = self._attachment.take(chosen.house)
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
        claim_database(self._log.connection, identity.id, replace=True)
        return added

    def _moves_from(self, previous: Database) -> bool:
        """Whether the store moves from `previous`: it is the store's own, or this one is new."""
        own, is_new = database_id(self._log.connection), not read_identity(self._database)
        with suppress(DatabaseUnavailable):  # the other may be lost
            if known_revision(previous):
                identity = read_identity(previous)
                if is_new or (identity and identity.id == own):
                    migrate(previous)
                    return True
        return False

    def _check_redis_lost_nothing(
        self, chosen: LogCopy, exported: LogCopy | None, signed_epoch: int
    ) -> None:
        log, epoch, identity = self._log, chosen.house.epoch, read_identity(self._database)
        if identity and identity.epoch > epoch:
            raise WrongDatabase("The database is of a later epoch than Redis. Run `restore` again.")
        log.check_not_behind()
        ends = log.streams.last_positions(range(log.shards))
        for copy, end in zip(chosen.shards, ends, strict=True):
            if differs_from_redis(log, copy) or copy.size > end:
                raise LogBehind(f"shard {copy.shard} lacks events of the export or the database")
            redis_is_damaged = copy.size < end and not isinstance(copy.source, InRedis)
            if redis_is_damaged or (copy.lacks and signed_epoch == epoch):
                raise CorruptLog(
                    f"These are not the events that the checkpoint of shard {copy.shard} signs."
                    " Give `refill` an export of this store's present epoch."
                )
        # Where the checkpoints were lost too, only the export can tell that Redis has forked.
        comparable = exported and exported.house.epoch == epoch and not exported.contradicts
        if exported and comparable and any(exported.missing_from(chosen)):
            raise LogBehind("it lacks events of the export")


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
