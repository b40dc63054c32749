"""Find what comes twice in a log and may come only once: seeds, references and wallet ids.

There are too many to hold in memory. Each file's go to a scratch database, and SQLite sorts them
all on disk.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from service.domain.audit.faults import Fault
from service.domain.audit.report import MOST_FAULTS
from service.domain.audit.uses import Use, reuses, uses_in
from service.domain.events.records import Entry

_AT_ONCE = 5000


class Uses:
    """The uses in one file."""

    def __init__(self, scratch: Path, shard: int) -> None:
        self._database, self._shard = _open(scratch / f"{shard}.db"), shard
        self._database.execute(f"CREATE TABLE uses ({', '.join(Use._fields)})")
        self._waiting: list[Use] = []

    def add(self, entries: Sequence[Entry]) -> None:
        self._waiting += uses_in(entries, self._shard)
        if len(self._waiting) >= _AT_ONCE:
            self._flush()

    def close(self) -> None:
        self._flush()
        self._database.commit()
        self._database.close()

    def _flush(self) -> None:
        self._database.executemany("INSERT INTO uses VALUES (?, ?, ?, ?, ?, ?, ?)", self._waiting)
        self._waiting.clear()


def repeats(scratch: Path) -> Iterator[Fault]:
    """A fault for each use after the first, up to a limit."""
    with closing(_open("")) as database:  # a database without a name is a temporary file
        database.execute("CREATE TABLE keys (key)")
        for _ in _each_file(database, scratch):
            database.execute("INSERT INTO keys SELECT key FROM file.uses")
        twice = f"SELECT key FROM keys GROUP BY key HAVING count(*) > 1 LIMIT {MOST_FAULTS}"
        database.execute(f"CREATE TABLE twice AS {twice}")
        if not database.execute("SELECT key FROM twice").fetchall():
            return
        query = f"SELECT * FROM file.uses WHERE key IN twice LIMIT {MOST_FAULTS}"
        rows = [Use(*row) for _ in _each_file(database, scratch) for row in database.execute(query)]
    yield from reuses(rows)


def _each_file(database: sqlite3.Connection, scratch: Path) -> Iterator[None]:
    for path in scratch.glob("*.db"):
        database.execute("ATTACH ? AS file", [str(path)])
        yield
        database.commit()
        database.execute("DETACH file")


def _open(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path)
    database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
    return database
