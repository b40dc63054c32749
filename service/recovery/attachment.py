"""Join a store to its database, and refuse any other.

Redis records the id of the store's own database, and the database records its store. Each step of
joining them may be repeated, so a kill at any point does no harm.
"""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from service.domain.house.state import House
from service.integrity.verify.house_lines import may_be_house, piece_together
from service.log.checkpoints import CheckpointSet, Watermark
from service.projections.runner import Runner
from service.recovery.adoption import Adoption
from service.store.database import archive, cursors
from service.store.database.connection import DatabaseUnavailable
from service.store.database.cursors import SCRUB
from service.store.database.identity import Identity, WrongDatabase, read_identity, save_identity
from service.store.database.migrations import REVISIONS, known_revision, migrate
from service.store.files.checkpoint_folder import CheckpointFolder
from service.store.files.durable import create_private
from service.store.files.sqlite_file import check_on_local_disk
from service.store.house import HouseStore
from service.store.log import Log
from service.store.redis import bookmarks, indexes
from service.store.redis.adoption import ask_for_indexes
from service.store.redis.streams import lost
from service.store.refusals import DatabaseBehind, IndexIncomplete
from service.store.vault import KeyMissing

_ELSEWHERE = (
    "Give every process the --data-dir or --database-url that the store was started with. If that"
    " database is lost, or you are moving to this one, run `refill`."
)


class Attachment:
    """Ties the database to the store: `attach` as a server starts, and `check` each second."""

    def __init__(
        self, log: Log, house: HouseStore, runner: Runner, adoption: Adoption, data_dir: Path
    ) -> None:
        self._log, self._database, self._house = log, log.database, house
        self._runner, self._adoption, self._data_dir = runner, adoption, data_dir

    def check(self) -> None:
        """Raise unless the database is the store's own, and holds this version's read models."""
        own = bookmarks.database_id(self._log.connection)
        # Read before the identity, which a restore changes first, so that one is no false alarm.
        epoch = bookmarks.published_checkpoints(self._log.connection).epoch
        identity = read_identity(self._database)
        _check_own(own, identity)
        if identity and identity.epoch < epoch:
            raise _from_before(epoch)
        if identity and identity.mac_key not in ("", self._mac_key()):
            raise KeyMissing(
                "The first of `log_keys` in these secrets is not the one that this store's data in"
                " Redis is authenticated with. Give this process the store's secrets, whole."
            )
        if identity and identity.versions != self._versions():
            raise WrongDatabase(
                "The database holds the read models of another version of the server. Run one"
                " version everywhere: the last `serve` or `work` to start decides which."
            )

    def is_upgraded(self) -> bool:
        """Whether this version was the last to start on the store, as far as can be told."""
        with suppress(DatabaseUnavailable), self._database.connection(checked=False):
            if (identity := read_identity(self._database)) and identity.mac_key:
                return identity.versions == self._versions()
        return not self._adoption.is_due()

    def check_reaches_trimmed(self) -> None:
        """Raise if the database ends short of the events that have left Redis."""
        # Read before the archive's cursors, which only grow, so a trim meanwhile is no false alarm.
        marks = self._log.streams.marks(range(self._log.shards))
        for shard, archived in enumerate(cursors.positions(self._database, archive.NAME)):
            if archived < marks[shard].trimmed:
                raise DatabaseBehind(shard, archived + 1)

    def check_file(self, must_exist: bool) -> None:
        """Refuse an SQLite file that would not be safe, or that is not there though it must be."""
        if file := self._database.file:
            check_on_local_disk(file)
            if must_exist and not file.exists():
                raise WrongDatabase(f"The store has a database, and it is not {file}. {_ELSEWHERE}")

    def create_tables(self, replacing: bool = False) -> None:
        """Make or migrate the tables. A database that was named by mistake is left as it is."""
        database, connection, file = self._database, self._log.connection, self._database.file
        own = None if replacing else bookmarks.database_id(connection)
        self.check_file(must_exist=bool(own))
        if file:
            create_private(file)
        with database.connection(checked=False):
            identity = read_identity(database) if known_revision(database) else None
        _check_own(own, identity)
        is_tagged = identity and identity.mac_key
        if own and file and not is_tagged and self._adoption.is_adopted_elsewhere():
            # Such a copy has no `home.json` to give it away, and its file has the live one's id.
            raise WrongDatabase(
                "This data folder is a copy from before the upgrade, and the store runs from"
                " another. Give that one's --data-dir. If it is lost, run `refill` here with the"
                " latest export."
            )
        if identity and not own:
            # The house cannot be read yet: that would hold the log to this database's checkpoints.
            _check_store(identity, bookmarks.published_checkpoints(connection).store)
        migrate(database)
        if not is_tagged:
            self._adoption.adopt_once()

    def attach(self) -> None:
        """Ready Redis and the database for this version, and join them. Workers fill the latter."""
        self.create_tables()
        self._update_read_models()  # first, since reading the house may need the database
        house = self._read_house()
        own = self.take(house)
        if not bookmarks.claim_database(self._log.connection, own.id):
            raise WrongDatabase(f"The store has just been given another database. {_ELSEWHERE}")
        self._database.check_now()
        if not self._database.file:  # the store may have moved from SQLite, or had no database
            kept, missing = CheckpointFolder(self._data_dir).poll()
            if kept.store == house.store:
                self.carry_over(kept, missing)
        self._log.check_not_behind()
        _check_same_epoch(own, house)
        self._check_has_archived()
        self._adoption.index_adopted()

    def take(self, house: House) -> Identity:
        """Mark an empty database as this store's. One that is another store's is refused."""
        with self._identity_held() as identity:
            if identity is None:
                identity = Identity(secrets.token_hex(8), house.store, house.epoch, {}, "")
                start = dict.fromkeys(range(house.shards), 0)
                self._database.write([cursors.placed(archive.NAME, start)])
            _check_store(identity, house.store)
            if not identity.mac_key:
                identity = replace(identity, mac_key=self._mac_key())
                self._database.write([save_identity(identity)])
            self._update_read_models()
        self._adoption.note_tagged()
        self._log.watermarks.house_epoch = house.epoch  # a rebuild of shard 0 cannot read the house
        return replace(identity, versions=self._versions())

    def carry_over(self, kept: CheckpointSet, missing: Iterable[Watermark] = ()) -> None:
        """Save checkpoints from elsewhere, with their missing events, unless ours are later."""
        with (storage := self._log.watermarks.storage).locked():
            if kept.reach >= storage.read().reach:
                storage.save(kept)
                for watermark in missing:
                    storage.note_missing(kept.epoch, watermark)
        self._log.watermarks.read()

    def trust_redis(self) -> None:
        """Tag every event in Redis with this process's secrets, whoever wrote it."""
        self.create_tables()
        self._adoption.tag_events()
        self.accept_mac_key()

    def accept_mac_key(self) -> None:
        """Let the store's tags be made with this process's secrets from now on."""
        with self._identity_held() as identity:
            if identity:
                self._database.write([save_identity(replace(identity, mac_key=self._mac_key()))])

    @contextmanager
    def _identity_held(self) -> Iterator[Identity | None]:
        with self._database.connection(checked=False), self._database.transaction(exclusive=True):
            yield read_identity(self._database)

    def _read_house(self) -> House:
        """Read the house, even if shard 0 has lost its indexes, so that `rebuild` still runs."""
        try:
            return self._house.refresh().latest
        except IndexIncomplete:
            lines = (line for page in self._log.pages(0) for line in page if may_be_house(line[1]))
            if (house := piece_together(lines)) is None:
                raise
            return house.latest

    def _check_has_archived(self) -> None:
        """Raise if Redis ends before the database does. The checkpoints may not show that."""
        # Read before the streams' ends, which only grow, so that a sound shard never looks shorter.
        archived = cursors.positions(self._database, archive.NAME)
        for shard, end in enumerate(self._log.streams.last_positions(range(len(archived)))):
            if end < archived[shard]:
                self._log.watermarks.report(watermark := Watermark(shard, archived[shard]))
                raise lost(watermark)

    def _update_read_models(self) -> None:
        """Discard the read models and indexes of another version, so they are derived again."""
        database, versions = self._database, self._versions()
        with self._identity_held() as identity:
            if identity and identity.versions != versions:
                shards = range(len(cursors.positions(database, archive.NAME)))
                # A new database has no versions yet, and so tells nothing about Redis.
                if identity.versions and identity.versions.get("redis") != indexes.VERSION:
                    ask_for_indexes(self._log.connection, shards)
                derived = self._runner.projections.keys() - {archive.NAME}
                stale = [name for name in derived if identity.versions.get(name) != versions[name]]
                database.write(self._runner.upgrading(shards, stale))
                scrub = cursors.placed(SCRUB, dict.fromkeys(shards, 0))
                database.write([scrub, save_identity(replace(identity, versions=versions))])

    def _mac_key(self) -> str:
        return self._log.streams.mac.tag(b"", "name of the key").decode()

    def _versions(self) -> dict[str, str]:
        projections = {name: each.version for name, each in self._runner.projections.items()}
        return {"schema": REVISIONS[-1], "redis": indexes.VERSION, **projections}


def _check_same_epoch(identity: Identity, house: House) -> None:
    """Refuse an old database, and a restore that has stopped half way.

    A restore moves the database to its epoch first, and the log last. In between, only the shards'
    fences keep the log from being served, and `rebuild` would lift them.
    """
    if identity.epoch < house.epoch:
        raise _from_before(house.epoch)
    if identity.epoch > house.epoch:
        raise WrongDatabase(
            f"The `restore` that was to begin epoch {identity.epoch} has not finished."
            " If it was stopped, run it again."
        )


def _from_before(epoch: int) -> WrongDatabase:
    return WrongDatabase(
        f"The database is from before the restore that began epoch {epoch}, so it may hold"
        " other events than the log. Bring back a later one, or run `refill`, with an"
        " export of this epoch if events have left Redis."
    )


def _check_own(own: str | None, identity: Identity | None) -> None:
    """Refuse another database than `own`, which is the id that Redis records, if any."""
    if own not in (None, identity and identity.id):
        raise WrongDatabase(f"This is not the store's own database. {_ELSEWHERE}")


def _check_store(identity: Identity, store: str) -> None:
    if store and identity.store != store:
        raise WrongDatabase(
            f"This database belongs to the store {identity.store}, not {store}."
            " Check the --database-url and the --data-dir."
        )
