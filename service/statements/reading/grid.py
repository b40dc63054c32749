"""A file's bytes as rows of cells, whether it was saved as delimited text or as a workbook.

Text can be split in several ways and a workbook has several sheets, so a file yields several
grids. The one that holds the statement's header is the statement.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple

from service.statements.reading import workbook
from service.statements.reading.cells import MAX_BYTES, MAX_ROWS, UnreadableStatement, too_large

Row = tuple[int, list[str]]  # a row's number, and its cells

MAX_COLUMNS = 256  # those further right are not read
MAX_LINES = 2**20  # as many as a spreadsheet has
MAX_ROW_CHARACTERS = 2**17
MAX_CELL_CHARACTERS = 500  # the rest of a cell is not read: no reference is nearly so long

_OTHER_FORMATS = {
    "a PDF": r"\A%PDF",
    "an ISO 20022 (camt) bank statement": r"urn:iso:std:iso:20022",
    "a SWIFT MT940 or MT942 bank statement": r"(?s)^:20:.*^:25:",
    "an OFX bank statement": r"OFXHEADER|<OFX>",
    "a QIF bank statement": r"\A!(Type|Account)",
    "a BAI2 bank statement": r"\A01,.*/\s+02,",
    "XML or a web page": r"\A\s*<[?!a-zA-Z]",
}
# Joined files have a byte-order mark inside them, and browsers write marks of direction.
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f]")


class Grid(NamedTuple):
    """One sheet of a workbook, or text as one delimiter splits it. `text` is in UTF-8."""

    text: bytes
    delimiter: str
    sheet: str | None = None

    def top(self, count: int, after: int = 0) -> list[Row]:
        """The first rows, as far as they can be read: the wrong delimiter is bound to fail."""
        rows: list[Row] = []
        with suppress(UnreadableStatement):
            rows.extend(islice(self.rows(after), count))
        return rows

    def rows(self, after: int) -> Iterator[Row]:
        """The rows below the row `after`, but for empty ones.

        A stray quotation mark is let pass, unless it may have swallowed the cells that follow.
        """
        split = partial(csv.reader, delimiter=self.delimiter, skipinitialspace=True)
        source: list[str] = []  # the lines of the row being read

        def lines() -> Iterator[str]:
            length = 0
            for line in io.TextIOWrapper(io.BytesIO(self.text), "utf-8"):
                length = len(line) + (length if source else 0)
                if length > MAX_ROW_CHARACTERS:
                    raise csv.Error(f"the row is over {MAX_ROW_CHARACTERS:,} characters long")
                source.append(line)
                yield line

        number = 1
        try:
            for cells in split(lines()):
                if len(source) > 1 or source[0].count('"') % 2:
                    next(split(source, strict=True))
                plain = len(source) == 1 and len(source[0]) < MAX_CELL_CHARACTERS
                clean = str.strip if plain and '="' not in source[0] else _cell
                if number > after and any(cells := list(map(clean, cells[:MAX_COLUMNS]))):
                    yield number, cells
                number += len(source)
                source.clear()
                if number > MAX_LINES:
                    raise too_large(f"{MAX_ROWS:,} rows")
        except csv.Error as error:
            raise UnreadableStatement(
                f"Row {number}: a quotation mark is unclosed or out of place ({error})."
            ) from None


def grids(file: bytes) -> list[Grid]:
    if len(file) > MAX_BYTES:
        raise too_large(f"{MAX_BYTES >> 20} MB")
    if file.startswith(workbook.SIGNATURES):
        return [Grid(text, "\t", name) for name, text in workbook.sheets(file).items()]
    text = _as_utf8(file)
    return [Grid(text, delimiter) for delimiter in ",;\t|"]


def _as_utf8(file: bytes) -> bytes:
    """The text as bytes, which readers can share, where each would copy a string."""
    from bs4.dammit import UnicodeDammit  # slow to import, and only a statement needs it

    text = UnicodeDammit(file, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    for name, sign in _OTHER_FORMATS.items():
        if re.search(sign, text[:2000], re.MULTILINE):
            raise UnreadableStatement(f"The file is {name}. Export it as CSV or .xlsx instead.")
    if "\0" in text:
        raise UnreadableStatement(
            "The file is not text, or is UTF-16 with no byte-order mark. "
            "Save it as CSV in UTF-8, or as .xlsx."
        )
    return _INVISIBLE.sub("", text).encode()


def _cell(text: str) -> str:
    """A cell's text, trimmed, and out of the ="007" with which exporters keep it as text."""
    text = text.strip()[:MAX_CELL_CHARACTERS]
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text
