"""What every step of reading a statement shares: rows, limits and refusals."""

import re
import unicodedata

from service.refusals import InvalidValue, TooLarge

MAX_BYTES = 32 * 2**20
MAX_ROWS = 250_000  # of transfers: titles, the header and empty rows come on top
MAX_COLUMNS = 256  # those further right are not read

Row = tuple[int, list[str]]  # numbered from 1, as an editor or a spreadsheet shows it
Column = dict[int, str]  # each cell under the number of its row


class UnreadableStatement(InvalidValue):
    """The statement has no single reading. The message names the row and the cause."""


class StatementTooLarge(TooLarge):
    """The statement has too many bytes, rows or cells."""


def unreadable(column: Column, field: str, cell: str, cause: str) -> UnreadableStatement:
    """The refusal of a cell, at the first row that holds it."""
    row = next(row for row, each in column.items() if each == cell)
    fault = f"{cell[:60]!r} {cause}" if cell else "is missing"
    return UnreadableStatement(f"Row {row}: the {field} {fault}.")


def too_large(limit: str) -> StatementTooLarge:
    return StatementTooLarge(f"A statement may hold at most {limit}. Split it by date.")


def distinct(column: Column) -> list[str]:
    """The different cells, in their order, so that each is read only once."""
    return list(dict.fromkeys(column.values()))


def words_of(text: str) -> list[str]:
    """The words in lower case and without accents, as plain.toml writes them."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ł", "l"))
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))
