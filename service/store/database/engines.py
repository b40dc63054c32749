"""Which database the settings name, and the pool of connections to it."""

from pathlib import Path
from typing import Any

from sqlalchemy import Engine, QueuePool, create_engine, event, make_url

from service.refusals import InvalidValue
from service.settings import SQLITE_FILE, Settings
from service.store.database import sqlite

_POOL: dict[str, Any] = {
    "poolclass": QueuePool,
    "pool_size": 8,
    "max_overflow": 0,
    "pool_timeout": 3,
    "pool_use_lifo": True,
    "isolation_level": "AUTOCOMMIT",  # `Database` begins each transaction itself
    "hide_parameters": True,
}
_UNKNOWN_FORM = (  # it does not repeat the URL, which may hold a password
    "The database URL is not in a known form. Write postgresql://USER:PASSWORD@HOST:PORT/NAME, as"
    " psql takes it, or sqlite:////ABSOLUTE/PATH. Percent-encode any of @ / ? % in a name or"
    " a password."
)


def database_url(settings: Settings) -> Path | str:
    """An SQLite file, by default the data folder's, or the URL of a PostgreSQL database."""
    if not settings.database_url:
        return settings.data_dir / SQLITE_FILE
    scheme, _, rest = settings.database_url.strip().partition("://")
    if scheme.lower() in ("postgres", "postgresql", "postgresql+psycopg") and rest:
        return f"postgresql://{rest}"
    if scheme.lower() == "sqlite" and rest.startswith("//"):
        return Path(make_url(f"sqlite://{rest}").database or "")
    raise InvalidValue(_UNKNOWN_FORM)


def open_engine(url: Path | str) -> Engine:
    if isinstance(url, Path):
        return create_engine("sqlite://", creator=lambda: sqlite.connect(url), **_POOL)
    from service.store.database import postgresql

    if (options := postgresql.read_url(url)) is None:
        raise InvalidValue(_UNKNOWN_FORM)
    engine = create_engine("postgresql+psycopg://", pool_recycle=600, **_POOL)

    @event.listens_for(engine, "do_connect", named=True)
    def connect(cparams: dict[str, Any], **_: object) -> postgresql.WatchedConnection:
        return postgresql.WatchedConnection.open(cparams | options)

    return engine
