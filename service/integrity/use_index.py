"""The index of uses that `verify` and `watch` keep in SQLite. The workers' is in the database."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from service.domain.audit.rules.uses import MOST_MATCHES, Place, UseDigest

_LOCK_SECONDS = 600
# NOT INDEXED makes SQLite read just the new rows and sort them, so that it then seeks in order.
_MATCHES = f"""
    SELECT shard, position
    FROM (SELECT digest FROM uses NOT INDEXED WHERE rowid > ? GROUP BY digest) AS new
    CROSS JOIN uses USING (digest)
    WHERE EXISTS (SELECT 1 FROM uses WHERE digest = new.digest LIMIT 1 OFFSET 1)
    LIMIT {MOST_MATCHES}"""


class UseIndex:
    """Where each value that must be unique was used, in SQLite. The caller commits."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("CREATE TABLE IF NOT EXISTS uses (digest, shard, position)")

    @property
    def size(self) -> int:
        return int(self._database.execute("SELECT max(rowid) FROM uses").fetchone()[0] or 0)

    def add(self, uses: Iterable[UseDigest]) -> None:
        self._database.executemany("INSERT INTO uses VALUES (?, ?, ?)", uses)

    def matches(self, after: int = 0) -> set[Place]:
        """Where values were used twice, if one of the uses is newer than row `after`."""
        # Sorting a whole log's digests once is faster than keeping them sorted, so index late.
        self._database.execute("CREATE INDEX IF NOT EXISTS uses_by_digest ON uses (digest)")
        return set(self._database.execute(_MATCHES, [after]))


@contextmanager
def scratch_index(folder: Path) -> Iterator[UseIndex]:
    """An index that need not outlast a crash. Several processes may add to it, in turn."""
    with closing(sqlite3.connect(folder / "uses.db", _LOCK_SECONDS)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        yield UseIndex(database)
