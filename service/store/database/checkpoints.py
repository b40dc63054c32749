"""Checkpoints kept in PostgreSQL, so that several machines need share no folder.

Requests need the latest checkpoints many times a second. A background thread does the reading, so
that a database that hangs delays no player: they play on by the checkpoints last read.
"""

import secrets
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from threading import Thread

import msgspec
from sqlalchemy import (
    BigInteger,
    Integer,
    LargeBinary,
    Table,
    Text,
    bindparam,
    case,
    delete,
    func,
    select,
)

from service.log.checkpoints import CheckpointSet, Watermark
from service.store.database.connection import Change, Database, DatabaseUnavailable, Upsert
from service.store.database.schema import column, key, metadata, sharded_table

CHECKPOINTS = Table(  # the last of each epoch
    "checkpoints",
    metadata,
    key("epoch", Integer),
    column("tag", Text),
    column("notes", LargeBinary),
)
MISSING = sharded_table(
    "missing_events", key("position", BigInteger), key("command", Text), column("epoch", Integer)
)
_c, _m = CHECKPOINTS.c, MISSING.c
_LATEST = (  # the notes only if they have changed: those of 1,024 shards take 250 KB
    select(_c.tag, case((_c.tag != bindparam("known"), _c.notes)), select(MISSING).exists())
    .order_by(_c.epoch.desc())
    .limit(1)
)
_MISSING = select(_m.shard, _m.position, _m.command).where(_m.epoch == bindparam("epoch"))
_SIGNING_LOCK = 0x46547369676E  # any number that no other program is likely to lock
_FIRST_READ_SECONDS, _PATIENCE_SECONDS = 3, 0.2

Known = tuple[CheckpointSet, list[Watermark]]


class CheckpointTable:
    def __init__(self, database: Database) -> None:
        self._database, self._latest = database, ("", CheckpointSet())
        self._reading: Future[Known] | None = None
        self._known: Known | None = None

    def poll(self) -> Known:
        """The checkpoints and missing events as they are now, or else as they were last read."""
        late = self._reading is not None and not self._reading.done()
        if self._reading is None or not late:
            self._reading = Future()
            Thread(target=self._read_into, args=[self._reading], daemon=True).start()
        try:
            patience = 0 if late else _PATIENCE_SECONDS
            return self._reading.result(patience if self._known else _FIRST_READ_SECONDS)
        except (DatabaseUnavailable, TimeoutError) as error:
            if self._known is None:
                raise DatabaseUnavailable(f"The checkpoints are not yet read. {error}") from None
            return self._known

    def read(self) -> CheckpointSet:
        return self._read_latest()[0]

    def save(self, checkpoints: CheckpointSet) -> None:
        row = {"epoch": checkpoints.epoch, "tag": secrets.token_hex(8)}
        self._database.write(
            [Upsert(CHECKPOINTS, [row | {"notes": msgspec.json.encode(checkpoints)}])]
        )

    def why_unwritable(self) -> str | None:
        """No reason is ever given, since play goes on while PostgreSQL is away or full.

        The metric `unsigned_events` shows when checkpoints are not being saved.
        """
        return None

    def note_missing(self, epoch: int, watermark: Watermark) -> None:
        row = msgspec.structs.asdict(watermark) | {"epoch": epoch}
        self._database.write([Upsert(MISSING, [row])])

    def note_found(self, epoch: int, watermark: Watermark) -> None:
        found = delete(MISSING).filter_by(epoch=epoch, **msgspec.structs.asdict(watermark))
        self._database.write([Change(found)])

    @contextmanager
    def locked(self, wait: bool = True) -> Iterator[None]:
        """Hold the signing lock in a transaction, which commits what is saved as the block ends."""
        lock = func.pg_advisory_xact_lock if wait else func.pg_try_advisory_xact_lock
        with self._database.transaction():
            if self._database.read(select(lock(_SIGNING_LOCK)))[0][0] is False:
                raise BlockingIOError
            yield

    def _read_latest(self) -> tuple[CheckpointSet, bool]:
        """The latest checkpoints, and whether any event may be missing, in one query."""
        known, checkpoints = self._latest
        for tag, notes, any_missing in self._database.read(_LATEST, known=known):
            if notes is not None:
                checkpoints = msgspec.json.decode(notes, type=CheckpointSet)
                self._latest = tag, checkpoints
            return checkpoints, any_missing
        return CheckpointSet(), True

    def _read_into(self, reading: Future[Known]) -> None:
        try:
            reading.set_result(self._read_both())
        except Exception as error:  # noqa: BLE001 - `poll` raises it
            reading.set_exception(error)

    def _read_both(self) -> Known:
        """Read the checkpoints and missing events. If the database went back, keep newer ones."""
        with self._database.connection():
            saved, any_missing = self._read_latest()
            if self._known and saved.reach < self._known[0].reach:
                saved = self._known[0]
            rows = self._database.read(_MISSING, epoch=saved.epoch) if any_missing else ()
            self._known = saved, [Watermark(*row) for row in rows]
        return self._known
