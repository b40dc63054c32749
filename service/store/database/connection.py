"""The connection to the database. Any failure of it is a DatabaseUnavailable.

Every write is made inside `transaction()`. Reads see one moment only inside that or `snapshot()`.
"""

import math
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, Executable, Table, event, func, select, text, tuple_
from sqlalchemy.exc import DBAPIError, SQLAlchemyError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from service.refusals import Unavailable
from service.store.database.engines.pool import open_engine
from service.store.database.engines.sqlite import OpenFiles, writers_turn
from service.store.database.engines.standby import COMMITS_STUCK, NO_STANDBY
from service.store.database.queries import Values, lookup, upsert

_CHECK_SECONDS = 1
_PAGE = 500  # rows
_EXCLUSIVE_LOCK = 0x46546C6F636B  # any number that no other program is likely to lock
_MISSING_TABLE = re.compile(r'no such table|relation "\w+" does not exist')
_NO_TABLES = (
    ". The first `serve` or `work` makes the tables. In place of a lost database, run `refill`."
)
_READ_ONLY = "it is read-only, as a standby is. Name the primary in --database-url"
_WRITES_STOPPED = text(
    f"SELECT current_setting('transaction_read_only') = 'on', EXISTS ({COMMITS_STUCK})"
)
_FILES_GONE = (
    "its files were deleted or replaced while it was open. Stop the API and the workers, put back"
    " its newest backup, and run `refill`."
)
_BEGIN = {
    # SQLite takes its write lock at once. Asked for later, it may be refused without a wait.
    "sqlite": {"write": "BEGIN IMMEDIATE", "read": "BEGIN"},
    "postgresql": {
        "write": "BEGIN; SET LOCAL synchronous_commit = on; SET LOCAL lock_timeout = '30s';"
        " SET LOCAL idle_in_transaction_session_timeout = '60s'",
        "read": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    },
}


class DatabaseUnavailable(Unavailable):
    """The database did not answer, or could not do what was asked."""


class Upsert(Struct, frozen=True):
    """Store whole rows, in place of any with the same primary key.

    A stored row is replaced `only_if` this SQL holds, in which the new row is called `excluded`.
    """

    table: Table
    rows: Sequence[Values]
    only_if: str = "true"


class Change(Struct, frozen=True):
    """Run a statement once for each set of values."""

    statement: Executable
    rows: Sequence[Values] = ({},)


Write = Upsert | Change


class _Open(threading.local):
    connection: Connection | None = None


class Database:
    """SQLite or PostgreSQL. `check` runs once a second at most, and raises if it is the wrong one.

    A writer waits `busy_seconds` for its turn at SQLite. A statement that PostgreSQL leaves
    unanswered checks the server every `patience` seconds.
    """

    def __init__(
        self,
        url: Path | str,
        check: Callable[[], object] = lambda: None,
        busy_seconds: float = 30,
        patience: float = 2,
    ) -> None:
        self.file, self._check = url if isinstance(url, Path) else None, check
        self._engine, self._open = open_engine(url, busy_seconds, patience), _Open()
        self._busy_seconds = busy_seconds
        self._checked_at, self._closed = -math.inf, False
        self._files: OpenFiles | None = None
        event.listen(self._engine, "invalidate", self._forget_files)

    def read(self, statement: Executable, **values: Any) -> Sequence[Any]:
        """The rows of a query, or, inside a transaction, of a change with RETURNING."""
        with self.connection() as connection:
            return connection.execute(statement, values).all()

    def find(self, table: Table, /, **wanted: str | int | Iterable[str | int]) -> Sequence[Any]:
        """The rows whose columns have these values. A collection stands for any of its items.

        The rows come in no order, unless a value is a `range`: then they are sorted by its column.
        """
        query, values = lookup(table, wanted)
        return [] if [] in values.values() else self.read(query, **values)

    def pages(self, table: Table, /, **wanted: int) -> Iterator[Sequence[Any]]:
        """A table's rows in the order of their key. `wanted` may fix the key's first columns."""
        keys = [each for each in table.primary_key if each.name not in wanted]
        first = query = select(table).filter_by(**wanted).order_by(*keys).limit(_PAGE)
        while rows := self.read(query):
            yield rows
            if len(rows) < _PAGE:
                return
            query = first.where(tuple_(*keys) > tuple(getattr(rows[-1], key.name) for key in keys))

    def write(self, writes: Iterable[Write]) -> None:
        """Make these writes in order, in one transaction."""
        with self.transaction(), self.connection() as connection:
            for write in (each for each in writes if each.rows):
                if isinstance(write, Upsert):
                    upsert(connection, write.table, write.rows, write.only_if)
                else:
                    connection.execute(write.statement, write.rows)

    def write_independent(self, groups: Iterable[Sequence[Write]]) -> None:
        """Write groups that share no row, so that only the order within each group matters.

        A statement that several groups have at the same place runs once, with all their rows.
        """
        rows: dict[tuple[int, Write], list[Values]] = defaultdict(list)
        for group in groups:
            for place, write in enumerate(group):
                rows[place, replace(write, rows=())] += write.rows
        in_order = sorted(rows, key=lambda key: key[0])
        self.write(replace(write, rows=rows[place, write]) for place, write in in_order)

    def emptied(self, table: Table) -> Write:
        """The write that empties a table without visiting its rows. It is for a stopped store."""
        return Change(table.delete() if self.file else text(f"TRUNCATE {table.name}"))

    @contextmanager
    def transaction(self, exclusive: bool = False) -> Iterator[None]:
        """Writes that are committed together. One inside another joins it.

        `exclusive` ones take turns, as all do in SQLite.
        """
        with self._begun("write"):
            if exclusive and not self.file:
                self.read(select(func.pg_advisory_xact_lock(_EXCLUSIVE_LOCK)))
            yield

    def snapshot(self) -> AbstractContextManager[None]:
        """Reads that all see the database as of one moment."""
        return self._begun("read")

    def stop_checking(self) -> None:
        """Turn `check` off, for commands that attach a database which is not yet the store's."""
        self._check = lambda: None

    def check_now(self) -> None:
        with self.connection(checked=False):
            self._check()
        self._checked_at = time.monotonic()

    def check_takes_writes(self) -> None:
        """Raise if PostgreSQL answers queries, and yet would commit nothing."""
        if self.file:
            return
        with self.connection(checked=False):
            ((read_only, stuck),) = self.read(_WRITES_STOPPED)
        if read_only or stuck:
            raise _unusable(NO_STANDBY if stuck else _READ_ONLY)

    @contextmanager
    def connection(self, checked: bool = True) -> Iterator[Connection]:
        """The thread's connection, which every statement inside the block uses."""
        outer = self._open.connection
        if checked and outer is None and time.monotonic() - self._checked_at > _CHECK_SECONDS:
            self.check_now()
        try:
            if outer:
                yield outer
            else:
                if (files := self._files) and not self._closed and not files.are_in_place():
                    raise _unusable(_FILES_GONE)
                with self._engine.connect() as self._open.connection:
                    if self.file and not self._files:
                        self._files = OpenFiles(self.file)
                    yield self._open.connection
        except (DBAPIError, PoolTimeout) as error:
            self._checked_at = -math.inf
            raise _unavailable(error) from error
        finally:
            self._open.connection = outer
            if self._closed and outer is None:
                self.close()

    def close(self) -> None:
        """Close every connection. One that another thread is using closes when that is done."""
        self._closed = True
        self._engine.pool.dispose()

    @contextmanager
    def _begun(self, kind: str) -> Iterator[None]:
        with self.connection() as connection, ExitStack() as held:
            if connection.info.get("begun"):
                yield
                return
            if kind == "write":
                self._take_turn(held)
            info = connection.info
            try:
                info["begun"] = True
                connection.exec_driver_sql(_BEGIN[connection.dialect.name][kind])
                yield
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                with suppress(SQLAlchemyError):  # the database may have rolled back by itself
                    connection.exec_driver_sql("ROLLBACK")
                raise
            finally:
                info["begun"] = False

    def _forget_files(self, *_: object) -> None:
        """Stop watching the files once a connection is lost, as SQLite may remove its -wal file."""
        if (files := self._files) and files.are_in_place():
            self._files = None

    def _take_turn(self, held: ExitStack) -> None:
        # Each COMMIT sent to a PostgreSQL without its standby would tie up a session for good.
        self.check_takes_writes()
        try:
            if self.file:
                held.enter_context(writers_turn(self.file, self._busy_seconds))
        except OSError as error:
            raise _unusable(str(error)) from error


def _unavailable(error: SQLAlchemyError) -> DatabaseUnavailable:
    cause = (
        str(error.orig).partition("\n")[0] if isinstance(error, DBAPIError) else "it is too busy"
    )
    return _unusable(cause + _NO_TABLES if _MISSING_TABLE.match(cause) else cause)


def _unusable(cause: str) -> DatabaseUnavailable:
    return DatabaseUnavailable(f"The database cannot be used: {cause}")
