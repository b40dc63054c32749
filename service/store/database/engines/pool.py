"""The pool of connections to SQLite or PostgreSQL."""

from pathlib import Path
from typing import Any

from sqlalchemy import Engine, QueuePool, create_engine, event

from service.refusals import InvalidValue
from service.settings import UNKNOWN_DATABASE_URL
from service.store.database.engines import sqlite

_POOL: dict[str, Any] = {
    "poolclass": QueuePool,
    "pool_size": 8,
    "max_overflow": 0,
    "pool_timeout": 3,
    "pool_use_lifo": True,
    "isolation_level": "AUTOCOMMIT",  # `Database` begins each transaction itself
    "hide_parameters": True,
}


def open_engine(url: Path | str, busy_seconds: float, patience: float) -> Engine:
    if isinstance(url, Path):
        return create_engine(
            "sqlite://", creator=lambda: sqlite.connect(url, busy_seconds), **_POOL
        )
    from service.store.database.engines import postgresql

    if (options := postgresql.read_url(url)) is None:
        raise InvalidValue(UNKNOWN_DATABASE_URL)
    engine = create_engine("postgresql+psycopg://", pool_recycle=600, **_POOL)

    @event.listens_for(engine, "do_connect", named=True)
    def connect(cparams: dict[str, Any], **_: object) -> postgresql.WatchedConnection:
        return postgresql.WatchedConnection.open(cparams | options, patience)

    return engine
