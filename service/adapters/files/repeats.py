"""Find a commitment, and so a seed, that comes twice in a log, or a player's reference that does.

There are too many to hold in memory. Each file's go to a scratch database, and SQLite sorts them
all on disk.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path

from service.domain.audit.faults import Fault, FaultKind
from service.domain.audit.report import MOST_FAULTS
from service.domain.events.player import BetFailed, SeedCommitted, Transfer
from service.domain.events.records import Entry
from service.log.envelope import player_of

_SEED, _REFERENCE = "s", "r"


class Uses:
    """Where one file commits to a seed or names a reference."""

    def __init__(self, scratch: Path, shard: int) -> None:
        self._database, self._shard = _open(scratch / f"{shard}.db"), shard
        self._database.execute("CREATE TABLE uses (key, at, shard, position, history, number)")

    def add(self, entries: Sequence[Entry]) -> None:
        rows = []
        for entry in entries:
            record, event = entry.record, entry.record.data
            if type(event) is SeedCommitted or type(event) is BetFailed:
                key, number = _SEED + event.commitment, event.hand
            elif isinstance(event, Transfer):
                key, number = f"{_REFERENCE}{record.history} {event.reference}", record.seq
            else:
                continue
            rows.append((key, record.at, self._shard, entry.position, record.history, str(number)))
        self._database.executemany("INSERT INTO uses VALUES (?, ?, ?, ?, ?, ?)", rows)

    def close(self) -> None:
        self._database.commit()
        self._database.close()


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
        rows = [row for _ in _each_file(database, scratch) for row in database.execute(query)]
    for key, uses in groupby(sorted(rows), key=lambda row: row[0]):
        yield from _later_uses(key, (use[1:] for use in uses))


def _later_uses(key: str, uses: Iterable[tuple[str, int, int, str, str]]) -> Iterator[Fault]:
    (*_, first_history, first_number), *later = uses
    for at, shard, position, history, number in later:
        if (history, number) == (first_history, first_number):
            continue  # one event stored twice, which the chain shows
        where = (shard, position, player_of(history))
        if key.startswith(_SEED):
            detail = f"The seed is that of hand {first_number} of {first_history}."
            yield Fault(FaultKind.SEED_REUSED, detail, *where, hand=int(number), at=at)
        else:
            detail = f"The reference is that of the player's event {first_number}."
            yield Fault(FaultKind.REFERENCE_REUSED, detail, *where, seq=int(number), at=at)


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
