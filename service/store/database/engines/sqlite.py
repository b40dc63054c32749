"""Connections to an SQLite file that keep every commit."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from service.store.files.durable import lock_within

_PRAGMAS = """
    PRAGMA page_size = 16384;  -- less is wasted beside 2 KB blocks of events than in a 4 KB page
    PRAGMA fullfsync = ON;  -- on macOS, a plain fsync leaves a commit in the drive's cache
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;  -- events leave Redis on the strength of a commit
    PRAGMA cache_size = -16384;  -- in KB: room for the pages of indexes that a batch changes
    PRAGMA journal_size_limit = 67108864;
    PRAGMA schema_version;  -- a read makes the -wal file, which `writers_turn` locks
"""


def connect(file: Path, busy_seconds: float) -> sqlite3.Connection:
    """Open an existing file. One made afresh would look like a casino with no past."""
    uri = f"{file.absolute().as_uri()}?mode=rw"
    connection = sqlite3.connect(uri, busy_seconds, check_same_thread=False, uri=True)
    try:
        connection.executescript(_PRAGMAS)
    except sqlite3.Error:
        connection.close()
        raise
    return connection


class OpenFiles:
    """The files of a database that has a connection open.

    SQLite goes on writing to files that were deleted, and reads its writes back, so nothing else
    would show that what it commits is lost.
    """

    def __init__(self, file: Path) -> None:
        self._paths = [Path(f"{file.resolve()}{ending}") for ending in ("", "-wal", "-shm")]
        self._inodes = self._current_inodes()

    def are_in_place(self) -> bool:
        return self._inodes is not None and self._current_inodes() == self._inodes

    def _current_inodes(self) -> list[int] | None:
        try:
            return [path.stat().st_ino for path in self._paths]
        except OSError:
            return None


@contextmanager
def writers_turn(file: Path, busy_seconds: float) -> Iterator[None]:
    """Keep our other writers waiting until COMMIT has returned. The caller has a connection open.

    COMMIT gives up SQLite's own write lock, and may then checkpoint the write-ahead log. Most
    versions before 3.51.3 can lose a commit that another connection makes just then.

    The lock is on the -wal file, which SQLite never locks. Closing a descriptor of the main file
    would drop every lock that SQLite has on it in this process.
    """
    with Path(f"{file.resolve()}-wal").open("rb") as log:
        if not lock_within(log, busy_seconds):
            raise TimeoutError("database is locked")
        yield
