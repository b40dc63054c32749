"""Copy tables from one database to another, of either kind."""

from collections.abc import Collection

from sqlalchemy import Table

from service.store.database import archive, cursors, identity
from service.store.database.connection import Database, Upsert
from service.store.database.schema import metadata

_FILLED_BY_RECOVERY = (archive.TABLE, cursors.TABLE, identity.TABLE)


def copy_tables(source: Database, target: Database, leave_out: Collection[Table]) -> None:
    """Copy every table that is not left out, so that a move can forget no new one."""
    for table in set(metadata.tables.values()) - {*leave_out, *_FILLED_BY_RECOVERY}:
        for rows in source.pages(table):
            target.write([Upsert(table, [row._asdict() for row in rows])])
