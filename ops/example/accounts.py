"""The operator's own books, in SQLite. The game never learns a name, only a random player id."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

OPENING_BALANCE = 100_000
CURRENCIES = {"main": "EUR", "uk": "GBP"}  # by brand
DECIMALS = 2

_SCHEMA = """
CREATE TABLE IF NOT EXISTS players (id TEXT PRIMARY KEY, name TEXT UNIQUE, balance INTEGER);
-- A round is named by its debit's id. `stake` is null if a rollback came before the debit.
CREATE TABLE IF NOT EXISTS rounds (debit TEXT PRIMARY KEY, stake INTEGER, closed_by TEXT UNIQUE);
"""
_OPEN = "INSERT OR IGNORE INTO players VALUES (?, ?, ?)"


class Accounts:
    def __init__(self, path: Path) -> None:
        self._path = path
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        with closing(sqlite3.connect(path)) as database:
            database.executescript(_SCHEMA)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """An exclusive transaction, so two copies of a call cannot both find their id unused."""
        with closing(sqlite3.connect(self._path)) as database, database:
            database.row_factory = sqlite3.Row
            database.execute("PRAGMA secure_delete = ON")  # an erased name is overwritten
            database.execute("BEGIN IMMEDIATE")
            yield database

    def sign_in(self, name: str, brand: str = "main") -> dict[str, object]:
        """Find or open a person's account. A real lobby checks a password, and gives no money.

        A person has an account at each brand. Outside `main`, its id starts with the brand.
        """
        with self.transaction() as database:
            database.execute(_OPEN, (secrets.token_hex(16), name, OPENING_BALANCE))
            (own,) = database.execute("SELECT id FROM players WHERE name = ?", [name]).fetchone()
            player = own if brand == "main" else f"{brand}:{own}"
            database.execute(_OPEN, (player, None, OPENING_BALANCE))
            account = database.execute("SELECT * FROM players WHERE id = ?", [player]).fetchone()
            return dict(account) | {"name": name}

    def name_of(self, player_id: str) -> str | None:
        with self.transaction() as database:
            own = player_id.rpartition(":")[2]
            found = database.execute("SELECT name FROM players WHERE id = ?", [own]).fetchone()
            return found["name"] if found else None

    def erase(self, name: str) -> None:
        """Forget a person's name. The id stays, so that what is owed can still be paid."""
        with self.transaction() as database:
            database.execute("UPDATE players SET name = NULL WHERE name = ?", [name])
