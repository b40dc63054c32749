"""Copy tables from one database to another, of either kind."""

from collections.abc import Collection

from sqlalchemy import Table, select, tuple_

from service.store.database import archive, cursors, identity
from service.store.database.connection import Database, Upsert
from service.store.database.schema import metadata

_PAGE = 1000
_FILLED_BY_RECOVERY = (archive.TABLE, cursors.TABLE, identity.TABLE)


def copy_tables(source: Database, target: Database, leave_out: Collection[Table]) -> None:
    """Copy every table that is not left out, so that a move can forget no new one."""
    for table in set(metadata.tables.values()) - {*leave_out, *_FILLED_BY_RECOVERY}:
        keys = table.primary_key.columns
        first = query = select(table).order_by(*keys).limit(_PAGE)
        while rows := [row._asdict() for row in source.read(query)]:
            target.write([Upsert(table, rows)])
            query = first.where(tuple_(*keys) > tuple(rows[-1][key.name] for key in keys))
