"""What `watch` remembers of its mirror, so that no poll reads or checks an event again.

It is all derived from the mirror's files. Deleting it costs one full check and loses no evidence.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

import msgspec

from ops.audit.event_file import BOOKMARKS_SUFFIX
from service.integrity.use_index import UseIndex
from service.store.files.durable import create_private

INDEX_FILE = "watch.db"
WHOLE_LOG = -1  # the shard under which the states of all shards together are kept

State = TypeVar("State")

_EMPTY_TABLES = """
    DROP TABLE IF EXISTS states; DROP TABLE IF EXISTS findings; DROP TABLE IF EXISTS uses;
    CREATE TABLE states (shard, name, state, PRIMARY KEY (shard, name)) WITHOUT ROWID;
    CREATE TABLE findings (key PRIMARY KEY, is_fault) WITHOUT ROWID"""


class MirrorIndex:
    """What `watch` has worked out from its mirror, in SQLite.

    Nothing is kept until `commit`. An index made on another `basis` starts again empty.
    """

    def __init__(self, folder: Path, basis: bytes) -> None:
        version = zlib.crc32(basis + _EMPTY_TABLES.encode()) >> 1
        create_private(folder / INDEX_FILE)
        self._database = sqlite3.connect(folder / INDEX_FILE)
        self._run, self.close = self._database.execute, self._database.close
        self.commit, self.roll_back = self._database.commit, self._database.rollback
        if self._run("PRAGMA user_version").fetchone()[0] != version:
            for bookmarks in folder.glob(f"*{BOOKMARKS_SUFFIX}"):
                bookmarks.unlink()  # so that a full check hashes every event too
            script = f"BEGIN; {_EMPTY_TABLES}; PRAGMA user_version = {version}; COMMIT"
            self._database.executescript(script)
        self.uses = UseIndex(self._database)

    def load(self, shard: int, kind: type[State], names: Iterable[str]) -> dict[str, State]:
        """The stored states by name. A name is a history's, unless it has a space in it."""
        query = "SELECT name, state FROM states WHERE shard = ? AND name = ?"
        rows = (row for name in names for row in self._run(query, (shard, name)))
        return {name: msgspec.json.decode(state, type=kind) for name, state in rows}

    def get(self, shard: int, kind: type[State], name: str) -> State:
        """One state, or else an empty one."""
        return self.load(shard, kind, [name]).get(name) or kind()

    def save(self, shard: int, states: Mapping[str, object]) -> None:
        rows = ((shard, name, msgspec.json.encode(state)) for name, state in states.items())
        self._database.executemany("INSERT OR REPLACE INTO states VALUES (?, ?, ?)", rows)

    def remember(self, name: object, is_fault: bool) -> bool:
        """Record a fault or a concern under its unique `name`, and say whether it is new."""
        row = msgspec.json.encode(name), is_fault
        return self._run("INSERT OR IGNORE INTO findings VALUES (?, ?)", row).rowcount == 1

    def count_remembered(self, is_fault: bool) -> int:
        ((count,),) = self._run("SELECT count(*) FROM findings WHERE is_fault = ?", [is_fault])
        return int(count)
