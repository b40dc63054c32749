"""The database's copy of the shared settings, which outlasts a lost Redis: a table of one row."""

from sqlalchemy import LargeBinary, SmallInteger, Table

from service.store.database.connection import Database, Upsert
from service.store.database.schema import column, key, metadata

TABLE = Table("settings", metadata, key("id", SmallInteger), column("record", LargeBinary))


def read_record(database: Database) -> bytes | None:
    return next((row.record for row in database.find(TABLE)), None)


def save_record(database: Database, record: bytes) -> None:
    database.write([Upsert(TABLE, [{"id": 1, "record": record}])])
