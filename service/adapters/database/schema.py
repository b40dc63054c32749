"""What every table's definition starts from. Each table is defined beside its queries.

A change to a table needs a migration too; a test compares the two.
"""

from typing import Any

from sqlalchemy import Column, MetaData, SmallInteger, Table, text
from sqlalchemy.schema import SchemaItem

__all__ = ["Table", "column", "key", "metadata", "only_where", "sharded_table"]

metadata = MetaData()


def sharded_table(name: str, *items: SchemaItem, **options: Any) -> Table:
    """A table whose primary key starts with the shard, so that one shard can be rebuilt alone."""
    shard = Column("shard", SmallInteger, primary_key=True, autoincrement=False)
    options.setdefault("sqlite_with_rowid", False)
    return Table(name, metadata, shard, *items, **options)


def key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def column(name: str, kind: Any, null: bool = False) -> Column[Any]:
    return Column(name, kind, nullable=null)


def only_where(condition: str) -> dict[str, Any]:
    """The options of a partial index. A query uses the index only if it repeats the condition."""
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}
