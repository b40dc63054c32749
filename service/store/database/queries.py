"""The statements that every table needs: one stores whole rows, and one finds rows by value."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import repeat
from operator import itemgetter
from typing import Any

from sqlalchemy import (
    Column,
    Connection,
    Date,
    Dialect,
    Select,
    Table,
    TypeDecorator,
    bindparam,
    select,
)

from service.store.database.schema import one_of

Values = Mapping[str, Any]


def upsert(connection: Connection, table: Table, rows: Sequence[Values], only_if: str) -> None:
    """The rows go straight to the driver: SQLAlchemy spends more on each than a database does."""
    dialect, quote = connection.dialect, connection.dialect.identifier_preparer.quote
    stored = list(zip(*(_stored(each, rows, dialect) for each in table.c), strict=True))
    if dialect.name == "sqlite":
        source = f"VALUES ({', '.join('?' * len(table.c))})"
    else:
        # PostgreSQL would parse and plan a statement for each row, so it gets an array for each
        # column. One statement may not change a row twice, so only a key's last row is sent.
        kinds = (each.type.compile(dialect).partition(" COLLATE")[0] for each in table.c)
        source = f"SELECT * FROM unnest({', '.join(f'%b::{kind}[]' for kind in kinds)})"
        key_of = itemgetter(*(n for n, each in enumerate(table.c) if each.primary_key))
        latest = {key_of(row): row for row in stored}
        stored = [tuple(map(list, zip(*latest.values(), strict=True)))]
    names = ", ".join(quote(each.name) for each in table.c)
    keys = ", ".join(quote(each.name) for each in table.primary_key)
    others = [quote(each.name) for each in table.c if not each.primary_key]
    changes = ", ".join(f"{name} = excluded.{name}" for name in others)
    connection.exec_driver_sql(
        f"INSERT INTO {table.name} ({names}) {source}"
        f" ON CONFLICT ({keys}) DO UPDATE SET {changes} WHERE {only_if}",
        stored,
    )


def _stored(column: Column[Any], rows: Sequence[Values], dialect: Dialect) -> Iterable[Any]:
    name = column.name
    values = [row.get(name) for row in rows]
    if isinstance(column.type, TypeDecorator):
        return map(column.type.process_bind_param, values, repeat(dialect))
    if isinstance(column.type, Date) and dialect.name == "sqlite":
        return (day and day.isoformat() for day in values)  # sqlite3's own adapter is deprecated
    return values


def lookup(table: Table, wanted: Values) -> tuple[Select[Any], Values]:
    """The query and the parameters for `Database.find`."""
    kinds: dict[str, type] = {}
    values: dict[str, Any] = {}
    for name, value in wanted.items():
        if isinstance(value, range):
            kinds[name], values[name], values[f"{name}_last"] = range, value.start, value.stop - 1
        elif isinstance(value, str | int):
            kinds[name], values[name] = object, value
        else:
            kinds[name], values[name] = list, list(value)
    return _query(table, **kinds), values


@cache
def _query(table: Table, /, **kinds: type) -> Select[Any]:
    query = select(table)
    for name, kind in kinds.items():
        column = table.c[name]
        if kind is range:
            query = query.where(column.between(bindparam(name), bindparam(f"{name}_last")))
            query = query.order_by(column)
        elif kind is list:
            query = query.where(one_of(column, name))
        else:
            query = query.where(column == bindparam(name))
    return query
