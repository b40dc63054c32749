"""A file's bytes as rows of cells, whether it was saved as delimited text or as a workbook.

Text can be split in several ways and a workbook has several sheets, so a file yields several
grids. The one that holds the statement's header is the statement.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial

from service.adapters.statements import cells as limits
from service.adapters.statements.cells import Cell, Grid, Row, UnreadableStatement, too_large

MAX_ROW_CHARACTERS = 2**17
DELIMITERS = ",;\t|"
ENCODINGS = ["utf-8", "windows-1252"]  # unless a byte-order mark says otherwise
OTHER_FORMATS = {b"\xd0\xcf\x11\xe0": "an .xls or a password-protected workbook", b"%PDF": "a PDF"}

# Joined files have a byte-order mark inside them, and browsers write marks of direction.
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f]")


def grids(file: bytes) -> list[Grid]:
    if len(file) > limits.MAX_BYTES:
        raise too_large(f"{limits.MAX_BYTES >> 20} MB")
    if other := OTHER_FORMATS.get(file[:4]):
        raise UnreadableStatement(f"The file is {other}. Save it as CSV or as a plain .xlsx.")
    if file.startswith(b"PK\x03\x04"):
        # It imports openpyxl: a tenth of a second, which no other request should wait for.
        from service.adapters.statements.workbook import sheets

        return [Grid(_filled(rows), name) for name, rows in sheets(file)]
    text = _as_utf8(file)
    return [Grid(_filled(_split(text, each)), delimiter=each) for each in DELIMITERS]


def _as_utf8(file: bytes) -> bytes:
    """Bytes, because the four readers can share them, where each would copy a string."""
    from bs4.dammit import UnicodeDammit  # slow to import, and only a statement needs it

    text = UnicodeDammit(file, user_encodings=ENCODINGS).unicode_markup or ""
    if "\0" in text:
        raise UnreadableStatement(
            "The file is not text, or is UTF-16 with no byte-order mark. "
            "Save it as CSV in UTF-8, or as .xlsx."
        )
    return _INVISIBLE.sub("", text).encode()


def _split(text: bytes, delimiter: str) -> Iterator[Row]:
    """A stray quotation mark is let pass, unless it may have swallowed the cells that follow."""
    split = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    source: list[str] = []  # the lines of the row being read

    def lines() -> Iterator[str]:
        file, length = io.TextIOWrapper(io.BytesIO(text), "utf-8"), 0
        while line := file.readline(MAX_ROW_CHARACTERS + 1):
            length = len(line) + (length if source else 0)
            if length > MAX_ROW_CHARACTERS:
                raise UnreadableStatement(
                    f"Row {number} is over {MAX_ROW_CHARACTERS:,} characters long. "
                    "A quotation mark may be unclosed."
                )
            source.append(line)
            yield line

    number = 1
    try:
        for cells in split(lines()):
            if len(source) > 1 or source[0].count('"') % 2:
                next(split(source, strict=True))
            yield number, [_cell(cell) for cell in cells[: limits.MAX_COLUMNS]]
            number += len(source)
            source.clear()
    except csv.Error as error:
        raise UnreadableStatement(
            f"Row {number}: a quotation mark is unclosed or out of place ({error})."
        ) from None


def _cell(text: str) -> Cell:
    """Exporters write ="007", so that a spreadsheet keeps it as text."""
    text = text.strip()[: limits.MAX_CELL_CHARACTERS]
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows that hold anything. A sheet formatted to its last row has a million that do not."""
    for count, (number, cells) in enumerate(rows, 1):
        if count > limits.MAX_LINES:
            raise too_large(f"{limits.MAX_ROWS:,} rows")
        if cells.count("") < len(cells):
            yield number, cells
