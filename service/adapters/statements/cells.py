"""What every step of reading a statement shares: cells, rows, columns, limits and refusals."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from service.refusals import InvalidValue, TooLarge

MAX_BYTES = 32 * 2**20
MAX_ROWS = 250_000  # of transfers: titles, the header and empty rows come on top
MAX_LINES = 2**20  # as many as a spreadsheet has
MAX_COLUMNS = 256  # those further right are not read
MAX_CELL_CHARACTERS = 500  # the rest of a cell is not read: no reference is nearly so long

Cell = str | Decimal  # a workbook's number is exact, and needs no guess at its decimal mark
Row = tuple[int, list[Cell]]  # numbered from 1, as an editor or a spreadsheet shows it


@dataclass(frozen=True)
class Grid:
    """One sheet of a workbook, or text as one delimiter splits it."""

    rows: Iterator[Row]
    sheet: str | None = None
    delimiter: str | None = None


@dataclass(frozen=True)
class Column:
    """The cells of one field. Iterating gives each with the number of its row."""

    name: str
    rows: list[int]
    cells: list[Cell]

    def __iter__(self) -> Iterator[tuple[int, Cell]]:
        return zip(self.rows, self.cells, strict=True)

    def distinct(self) -> dict[Cell, int]:
        """Each different cell with the first row that holds it, so that it is read only once."""
        first: dict[Cell, int] = {}
        for row, cell in self:
            first.setdefault(cell, row)
        return first


class UnreadableStatement(InvalidValue):
    """The statement has no single reading. The message names the row and the cause."""


class StatementTooLarge(TooLarge):
    """The statement has too many bytes, rows or cells."""


def unreadable(row: int, field: str, cell: Cell, cause: str) -> UnreadableStatement:
    if cell == "":
        return UnreadableStatement(f"Row {row}: the {field} is missing.")
    return UnreadableStatement(f"Row {row}: the {field} {str(cell)[:60]!r} {cause}.")


def too_large(limit: str) -> StatementTooLarge:
    return StatementTooLarge(f"A statement may hold at most {limit}. Split it by date.")


def words_of(cell: Cell) -> list[str]:
    """In lower case and without accents, as the lists of known names and words are written."""
    letters = unicodedata.normalize("NFKD", str(cell).casefold().replace("ł", "l"))
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))
