"""How SQLite and PostgreSQL are opened. No message repeats a URL, which may hold a password."""

import re
import sqlite3
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, QueuePool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from service.refusals import InvalidValue
from service.settings import Settings

SQLITE_FILE = "database.sqlite"

_POOL: dict[str, Any] = {
    "poolclass": QueuePool,
    "pool_size": 8,
    "max_overflow": 0,
    "pool_timeout": 3,
    "pool_use_lifo": True,
    "isolation_level": "AUTOCOMMIT",  # `Database` begins each transaction itself
    "hide_parameters": True,
}
_BUSY_SECONDS = 30  # SQLite has one writer at a time, and the others wait this long for their turn
_PRAGMAS = """
    PRAGMA page_size = 16384;  -- less is wasted beside 2 KB blocks of events than in a 4 KB page
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;  -- events leave Redis on the strength of a commit
    PRAGMA journal_size_limit = 67108864;
"""
_POSTGRESQL_OPTIONS = {"connect_timeout": "2", "tcp_user_timeout": "5000", "keepalives_idle": "5"}
# The rest of such a password would be taken for the host, which error messages name.
_AT_SIGN_IN_PASSWORD = re.compile(r"://[^:/]*:[^@]*@.*@")
_UNKNOWN_FORM = (
    "The database URL is not in a known form. Write postgresql://USER:PASSWORD@HOST:PORT/NAME"
    " or sqlite:////ABSOLUTE/PATH. Percent-encode any of @ / ? # in a password."
)


def database_url(settings: Settings) -> URL:
    """The SQLite file in the data folder, unless the settings name another database."""
    if not settings.database_url:
        return URL.create("sqlite", database=str(settings.data_dir / SQLITE_FILE))
    try:
        url = make_url(settings.database_url.strip())
    except (ArgumentError, ValueError):
        raise InvalidValue(_UNKNOWN_FORM) from None
    scheme = url.drivername.lower()
    if _AT_SIGN_IN_PASSWORD.search(settings.database_url):
        raise InvalidValue(_UNKNOWN_FORM)
    if scheme in ("postgres", "postgresql", "postgresql+psycopg"):
        return url.set(drivername="postgresql+psycopg", query=_POSTGRESQL_OPTIONS | dict(url.query))
    if scheme == "sqlite" and Path(url.database or "").is_absolute():
        return url.set(drivername=scheme)
    raise InvalidValue(_UNKNOWN_FORM)


def sqlite_file(url: URL) -> Path | None:
    return Path(url.database or "") if url.drivername == "sqlite" else None


def open_engine(url: URL) -> Engine:
    if path := sqlite_file(url):
        return create_engine(url, creator=lambda: _open_sqlite(path), **_POOL)
    from service.adapters.database.postgresql import WatchedConnection  # psycopg is slow to import

    try:
        engine = create_engine(url, pool_recycle=600, **_POOL)
    except ArgumentError:
        raise InvalidValue(_UNKNOWN_FORM) from None
    event.listen(
        engine, "do_connect", lambda cparams, **_: WatchedConnection.open(cparams), named=True
    )
    return engine


def _open_sqlite(path: Path) -> sqlite3.Connection:
    """A missing file is an error. Made afresh, it would look like a casino with no past."""
    uri = f"{path.absolute().as_uri()}?mode=rw"
    connection = sqlite3.connect(uri, _BUSY_SECONDS, check_same_thread=False, uri=True)
    try:
        connection.executescript(_PRAGMAS)
    except sqlite3.Error:
        connection.close()
        raise
    return connection
