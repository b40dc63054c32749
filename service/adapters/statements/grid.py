"""A file's bytes as rows of cells, whether it was saved as delimited text or as a workbook.

Text can be split in several ways and a workbook has several sheets, so a file yields several
grids. The one that holds the statement's header is the statement.
"""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import islice, tee
from typing import Any

from bs4.dammit import UnicodeDammit

from service.refusals import InvalidValue, Refusal, TooLarge

MAX_BYTES = 32 * 2**20
MAX_UNPACKED_BYTES = 128 * 2**20
MAX_ROWS = 250_000
MAX_COLUMNS = 256
SHEET_ROWS = 2**20
DELIMITERS = ",;\t|"
ENCODINGS = ["utf-8", "windows-1252"]  # unless a byte-order mark says otherwise
OTHER_FORMATS = {b"\xd0\xcf\x11\xe0": "an .xls or a password-protected workbook", b"%PDF": "a PDF"}

Cell = str | Decimal  # a workbook's number is exact, and needs no guess at its decimal mark
Row = tuple[int, list[Cell]]  # numbered from 1, as an editor or a spreadsheet shows it
Column = list[tuple[int, Cell]]  # each cell with the number of its row

# Joined files have a byte-order mark inside them, and browsers write marks of direction.
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f]")


class UnreadableStatement(InvalidValue):
    """The statement has no single reading. The message names the row and the cause."""


class StatementTooLarge(TooLarge):
    """The statement has too many bytes or rows."""


def unreadable(row: int, column: str, cell: Cell, cause: str) -> UnreadableStatement:
    if cell == "":
        return UnreadableStatement(f"Row {row}: the {column} is missing.")
    return UnreadableStatement(f"Row {row}: the {column} {str(cell)[:60]!r} {cause}.")


@dataclass(frozen=True)
class Grid:
    rows: Iterator[Row]
    sheet: str | None = None  # None for delimited text


def grids(file: bytes) -> list[Grid]:
    if len(file) > MAX_BYTES:
        raise _too_large(f"{MAX_BYTES >> 20} MB")
    if other := OTHER_FORMATS.get(file[:4]):
        raise UnreadableStatement(f"The file is {other}. Save it as CSV or as a plain .xlsx.")
    if file.startswith(b"PK\x03\x04"):
        return _sheets(file)
    text = _text(file)
    return [Grid(_limited(_split(text, delimiter))) for delimiter in DELIMITERS]


def _text(file: bytes) -> str:
    text = UnicodeDammit(file, user_encodings=ENCODINGS).unicode_markup or ""
    if "\0" in text:
        raise UnreadableStatement(
            "The file is not text, or is UTF-16 with no byte-order mark. "
            "Save it as CSV in UTF-8, or as .xlsx."
        )
    return _INVISIBLE.sub("", text)


def _split(text: str, delimiter: str) -> Iterator[Row]:
    """A stray quotation mark is let pass, unless it may have swallowed the cells that follow."""
    split = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    lines, again = tee(io.StringIO(text, newline=None))
    reader, number = split(lines), 1
    try:
        for cells in reader:
            source = list(islice(again, reader.line_num + 1 - number))
            if len(source) > 1 or source[0].count('"') % 2:
                next(split(source, strict=True))
            yield number, [_unwrapped(cell.strip()) for cell in cells[:MAX_COLUMNS]]
            number = reader.line_num + 1
    except csv.Error as error:
        raise UnreadableStatement(
            f"Row {number}: a quotation mark is unclosed or out of place ({error})."
        ) from None


def _unwrapped(cell: str) -> str:
    """Exporters write ="007", so that a spreadsheet keeps it as text."""
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell


def _sheets(file: bytes) -> list[Grid]:
    import openpyxl  # takes a tenth of a second, which no other request should wait for

    with _workbook_errors():
        parts = zipfile.ZipFile(io.BytesIO(file)).infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise _too_large(f"{MAX_UNPACKED_BYTES >> 20} MB when unpacked")
        book = openpyxl.load_workbook(io.BytesIO(file), read_only=True, data_only=True)
    shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return [Grid(_limited(_sheet_rows(sheet)), sheet.title) for sheet in shown]


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers record a wrong size, which would hide rows
    with _workbook_errors():
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            yield number, [_cell(value) for value in values[:MAX_COLUMNS]]


def _cell(value: object) -> Cell:
    if type(value) is int:
        return Decimal(value)
    if type(value) is float:
        return Decimal(f"{value:.15g}")  # what the spreadsheet shows: 0.1 + 0.2 is 0.3
    return "" if value is None else str(value).strip()


@contextmanager
def _workbook_errors() -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception as error:  # damage surfaces as any error of the zip, XML or sheet parser
        raise UnreadableStatement(
            "The file is not a readable .xlsx workbook. Save it again as .xlsx or as CSV."
        ) from error


def _limited(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows that hold anything. A sheet formatted to its last row has a million that do not."""
    held = 0
    for number, cells in rows:
        if any(cell != "" for cell in cells):
            held += 1
            yield number, cells
        if held > MAX_ROWS or number > SHEET_ROWS:
            raise _too_large(f"{MAX_ROWS:,} rows")


def _too_large(limit: str) -> StatementTooLarge:
    return StatementTooLarge(f"A statement may hold at most {limit}. Split it by date.")
