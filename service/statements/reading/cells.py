"""What every step of reading a statement shares: its table of cells, limits and refusals."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from typing import TypeVar

from service.refusals import InvalidValue, TooLarge

MAX_BYTES = 32 * 2**20
MAX_ROWS = 250_000  # of transfers: titles, the header and empty rows come on top

T = TypeVar("T")


class UnreadableStatement(InvalidValue):
    """The statement has no single reading. The message names the row and the cause."""


class StatementTooLarge(TooLarge):
    """The statement has too many bytes, rows or cells."""


class BadRow(Exception):
    """Why a row has no single reading. `Table.read` adds which row it is."""

    def __init__(self, cause: str, **context: object) -> None:
        super().__init__(cause)
        self.context = context


class Table(dict[str, list[str]]):
    """Each field's column of cells. A field that the file lacks has empty ones."""

    def __init__(self, fields: Iterable[str]) -> None:
        super().__init__((field, []) for field in fields)
        self.rows: list[int] = []  # numbered from 1, as an editor or a spreadsheet shows them

    def __missing__(self, field: str) -> list[str]:
        return [""] * len(self.rows)

    def read(self, reading: Callable[..., T], *columns: Iterable[Hashable]) -> list[T]:
        """Give each row's values to `reading`. Rows with the same values are read only once."""
        results: list[T] = []
        try:
            results.extend(map(cache(reading), *columns))
        except BadRow as cause:
            refusal = UnreadableStatement(f"Row {self.rows[len(results)]}: {cause}.")
            refusal.context = cause.context
            raise refusal from None
        return results


def bad_cell(field: str, cell: str, cause: str) -> BadRow:
    return BadRow(f"the {field} {cell[:60]!r} {cause}" if cell else f"the {field} is missing")


def too_large(limit: str) -> StatementTooLarge:
    return StatementTooLarge(f"A statement may hold at most {limit}. Split it by date.")


def words_of(text: str) -> list[str]:
    """The words in lower case and without accents, as plain.toml writes them."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ł", "l"))
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))
