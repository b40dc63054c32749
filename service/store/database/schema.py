"""What every table's definition starts from. Each table is defined beside its queries.

A change to a table needs a migration too; a test compares the two.
"""

from typing import Any, ClassVar

import msgspec
from sqlalchemy import (
    Column,
    ColumnElement,
    Dialect,
    Integer,
    MetaData,
    Numeric,
    SmallInteger,
    Table,
    Text,
    TypeDecorator,
    bindparam,
    text,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.schema import SchemaItem
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import NullType, TypeEngine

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


_INT64 = range(-(2**63), 2**63)
_LONGEST_NAME = 256


class Name(TypeDecorator[str]):
    """A column of an event's text, sorted by its bytes. It is stored as `storable` gives it."""

    impl = Text
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return Text() if dialect.name == "sqlite" else Text(collation="C")

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and storable(value)


def storable(name: str) -> str:
    """The name as PostgreSQL can index it: with no NUL, and well under 2,700 bytes."""
    return name[:_LONGEST_NAME].replace("\0", "\N{REPLACEMENT CHARACTER}")


class Whole(TypeDecorator[int]):
    """An integer of any size. SQLite keeps one that does not fit 64 bits as text."""

    impl = Integer
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return Integer() if dialect.name == "sqlite" else Numeric()

    def process_bind_param(self, value: int | None, dialect: Dialect) -> int | str | None:
        too_large = dialect.name == "sqlite" and value is not None and value not in _INT64
        return str(value) if too_large else value

    def process_result_value(self, value: Any, dialect: Dialect) -> int | None:
        return None if value is None else int(value)


@compiles(Whole, "sqlite")
def _without_affinity(*_: Any, **__: Any) -> str:
    """Declare Whole as BLOB: in a numeric column, SQLite would make a large one a float."""
    return "BLOB"


class _Sum(TypeDecorator[int]):
    impl = Text
    cache_ok = True

    def process_result_value(self, value: Any, dialect: Dialect) -> int:
        return sum(map(int, value.split(","))) if isinstance(value, str) else int(value or 0)


class ExactSum(FunctionElement[int]):
    """The sum of a Whole column. SQLite's own fails past 2**63, so Python adds its values up."""

    type = _Sum()
    inherit_cache: ClassVar[bool] = True  # type: ignore[misc]


@compiles(ExactSum)
def _sum(element: ColumnElement[int], compiler: SQLCompiler, **options: Any) -> str:
    function = "group_concat" if compiler.dialect.name == "sqlite" else "sum"
    return f"{function}({compiler.process(element.clauses, **options)})"


def one_of(tested: ColumnElement[Any], name: str) -> ColumnElement[bool]:
    """The test that a column holds any item of the list in the parameter `name`, however long.

    SQLAlchemy's own IN writes the statement again for each list, which costs more than running it.
    """
    return _OneOf(tested, bindparam(name, type_=_Items()))


class _Items(TypeDecorator[list[str | int]]):
    impl = NullType
    cache_ok = True

    def process_bind_param(self, value: list[str | int] | None, dialect: Dialect) -> object:
        items = [storable(item) if isinstance(item, str) else item for item in value or ()]
        return msgspec.json.encode(items).decode() if dialect.name == "sqlite" else items


class _OneOf(FunctionElement[bool]):
    inherit_cache: ClassVar[bool] = True  # type: ignore[misc]


@compiles(_OneOf)
def _one_of(element: _OneOf, compiler: SQLCompiler, **options: Any) -> str:
    tested, items = (compiler.process(each, **options) for each in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{tested} IN (SELECT value FROM json_each({items}))"
    return f"{tested} = ANY({items})"
