"""Column types that hold whatever a log can, even a forged one, alike in both databases."""

from typing import Any, ClassVar

from sqlalchemy import ColumnElement, Dialect, Integer, Numeric, Text, TypeDecorator
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import TypeEngine

_INT64 = range(-(2**63), 2**63)
_LONGEST_NAME = 256


class Name(TypeDecorator[str]):
    """Text from an event, which sorts by its bytes. No honest event's is long, or holds a NUL."""

    impl = Text
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return Text() if dialect.name == "sqlite" else Text(collation="C")

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and storable(value)


def storable(name: str) -> str:
    """PostgreSQL takes no NUL, and no index entry above 2,700 bytes."""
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
    """In a column declared as a number, SQLite would round a large one's text to a float."""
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
