"""`refill`: give the database every event of a Redis that has lost none. No epoch starts."""

from pathlib import Path

from service.log.envelope import CorruptLog
from service.projections.runner import Runner
from service.recovery.choice import Evidence, choose, differs_from_redis, known_checkpoints
from service.recovery.database import Attachment
from service.recovery.filling import fill_database
from service.recovery.sources import InRedis
from service.store.database.connection import Database
from service.store.database.identity import WrongDatabase, read_identity
from service.store.log import Log
from service.store.refusals import LogBehind
from service.store.vault import Vault


class Refiller:
    def __init__(
        self, log: Log, runner: Runner, attachment: Attachment, vault: Vault, data_dir: Path
    ) -> None:
        self._log, self._database, self._runner = log, log.database, runner
        self._attachment, self._vault, self._data_dir = attachment, vault, data_dir

    def refill(self, export: Path | None, previous: Database | None = None) -> int:
        """Fill the database, which replaces `previous`, and say how many events it lacked.

        Nothing is changed unless the longest proven copy is Redis's, and has all that was signed.
        """
        log, database = self._log, self._database
        database.stop_checking()
        self._attachment.create_tables(replacing=True)
        signed = known_checkpoints(log, self._vault, self._data_dir)
        chosen, exported = choose(log, Evidence(signed), export, [previous, database])
        log.shards = chosen.house.shards  # the log cannot tell, if its first event is lost
        epoch, identity = chosen.house.epoch, read_identity(database)
        if identity and identity.epoch > epoch:
            raise WrongDatabase("The database is of a later epoch than Redis. Run `restore` again.")
        log.check_not_behind()
        ends = log.streams.last_positions(range(log.shards))
        for copy, end in zip(chosen.shards, ends, strict=True):
            if differs_from_redis(log, copy) or copy.size > end:
                raise LogBehind(f"shard {copy.shard} lacks events of the export or the database")
            redis_is_damaged = copy.size < end and not isinstance(copy.source, InRedis)
            if redis_is_damaged or (copy.lacks and signed.epoch == epoch):
                raise CorruptLog(
                    f"These are not the events that the checkpoint of shard {copy.shard} signs."
                    " Give `refill` an export of this store's present epoch."
                )
        # Where the checkpoints were lost too, only the export can tell that Redis has forked.
        comparable = exported and exported.house.epoch == epoch and not exported.contradicts
        if exported and comparable and any(exported.missing_from(chosen)):
            raise LogBehind("it lacks events of the export")
        added = fill_database(log, self._runner, self._attachment, chosen, epoch, previous)
        with (storage := log.watermarks.storage).locked():
            if signed.reach > storage.read().reach:  # as in a new PostgreSQL database
                storage.save(signed)
        return added
