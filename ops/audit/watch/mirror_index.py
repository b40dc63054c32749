"""What `watch` remembers of its mirror, so that no poll reads or checks an event again.

It is all derived from the mirror's files. Deleting it costs one full check and loses no evidence.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct

from service.integrity.use_index import UseIndex
from service.store.files.durable import create_private

INDEX_FILE = "watch.db"

_TABLES = {
    "bookmarks": "shard, size, offset, peaks, PRIMARY KEY (shard, size)",
    "house": "position PRIMARY KEY, line",
    "states": "shard, name, state, PRIMARY KEY (shard, name)",
    "findings": "key PRIMARY KEY, is_fault",
}


class Bookmark(Struct, frozen=True):
    """The offset in a shard's file after `size` events, and their tree's complete subtrees."""

    size: int = 0
    offset: int = 0
    peaks: bytes = b""


class MirrorIndex:
    """Nothing is kept until `commit`. An index made on another `basis` starts again empty."""

    def __init__(self, folder: Path, basis: bytes) -> None:
        version = zlib.crc32(basis + repr(_TABLES).encode()) >> 1
        create_private(folder / INDEX_FILE)
        self._database = sqlite3.connect(folder / INDEX_FILE)
        self._run = self._database.execute
        if self._run("PRAGMA user_version").fetchone()[0] != version:
            tables = "".join(
                f"DROP TABLE IF EXISTS {name}; CREATE TABLE {name} ({columns}) WITHOUT ROWID;"
                for name, columns in _TABLES.items()
            )
            tables += "DROP TABLE IF EXISTS uses;"
            self._database.executescript(f"BEGIN; {tables} PRAGMA user_version = {version}; COMMIT")
        self.uses = UseIndex(self._database)

    def commit(self) -> None:
        self._database.commit()

    def roll_back(self) -> None:
        self._database.rollback()

    def close(self) -> None:
        self._database.close()

    def bookmark(self, shard: int, size: int) -> Bookmark:
        """The last one at or before `size`."""
        query = "SELECT size, offset, peaks FROM bookmarks WHERE shard = ? AND size <= ?"
        row = self._run(f"{query} ORDER BY size DESC LIMIT 1", (shard, size)).fetchone()
        return Bookmark(*row or ())

    def add_bookmark(self, shard: int, mark: Bookmark) -> None:
        row = (shard, mark.size, mark.offset, mark.peaks)
        self._run("INSERT INTO bookmarks VALUES (?, ?, ?, ?)", row)

    def house_lines(self, after: int) -> list[tuple[int, bytes]]:
        return self._run("SELECT * FROM house WHERE position > ? ORDER BY 1", [after]).fetchall()

    def add_house_lines(self, lines: Iterable[tuple[int, bytes]]) -> None:
        self._database.executemany("INSERT OR REPLACE INTO house VALUES (?, ?)", lines)

    def states(self, shard: int, names: Iterable[str]) -> dict[str, bytes]:
        query = "SELECT name, state FROM states WHERE shard = ? AND name = ?"
        return dict(row for name in names for row in self._run(query, (shard, name)))

    def save_states(self, shard: int, states: Mapping[str, bytes]) -> None:
        rows = ((shard, name, state) for name, state in states.items())
        self._database.executemany("INSERT OR REPLACE INTO states VALUES (?, ?, ?)", rows)

    def add_finding(self, key: bytes, is_fault: bool) -> bool:
        """Whether it is new."""
        added = self._run("INSERT OR IGNORE INTO findings VALUES (?, ?)", (key, is_fault))
        return added.rowcount == 1

    def count_findings(self, is_fault: bool) -> int:
        ((count,),) = self._run("SELECT count(*) FROM findings WHERE is_fault = ?", [is_fault])
        return int(count)
