"""The visible sheets of an .xlsx workbook, a row at a time. A formula gives its saved result."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from itertools import islice

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from service.adapters.statements.cells import (
    MAX_CELL_CHARACTERS,
    MAX_COLUMNS,
    Cell,
    Row,
    UnreadableStatement,
    too_large,
)
from service.adapters.statements.package import Package
from service.refusals import Refusal

MAX_SHEETS = 100
MAX_TEXTS = 2_000_000  # different ones: a workbook stores each text once, in a table of its own
MAX_TEXT_BYTES = 64 * 2**20
_MOST_LINKS = 1000
_MOST_STYLES = 2**16
_SHEET_COLUMNS = 2**14


def sheets(file: bytes) -> list[tuple[str, Iterator[Row]]]:
    with _damage_refused():
        book = _Workbook(Package(file))
    return [(name, book.rows(part)) for name, part in book.sheets]


class _Workbook:
    def __init__(self, package: Package) -> None:
        self._package, self._epoch = package, WINDOWS_EPOCH
        main = self._links("")["officeDocument"]
        links = self._links(main)
        self.sheets = list(islice(self._visible_sheets(main, links), MAX_SHEETS + 1))
        if len(self.sheets) > MAX_SHEETS:
            raise too_large(f"{MAX_SHEETS} sheets")
        package.check_sheets(list({part for _, part in self.sheets}))
        self._texts = self._shared_texts(links["sharedStrings"]) if "sharedStrings" in links else []
        self._date_styles = self._styles_of_dates(links["styles"]) if "styles" in links else set()

    def rows(self, part: str) -> Iterator[Row]:
        cells: list[Cell] = []
        number, column, value = 0, 0, ""
        with _damage_refused():
            for parent, name, attributes, text in self._package.elements(part):
                if name == "v":
                    value = text
                elif name == "t" and parent != "rPh":  # rPh says how a text is pronounced
                    value = (value + text)[:MAX_CELL_CHARACTERS]
                elif name == "c":
                    letters = attributes.get("r", "").rstrip("0123456789")
                    column = column_index_from_string(letters) if letters else column + 1
                    if column > _SHEET_COLUMNS:
                        raise too_large(f"{_SHEET_COLUMNS:,} cells in a row")
                    if value and column <= MAX_COLUMNS:
                        cells += [""] * (column - len(cells))
                        cells[column - 1] = self._cell(value, attributes)
                    value = ""
                elif name == "row":
                    number = int(float(attributes.get("r", number + 1)))
                    yield number, cells
                    cells, column = [], 0

    def _cell(self, value: str, attributes: dict[str, str]) -> Cell:
        match attributes.get("t", "n"):
            case "s":
                return self._texts[int(value)].decode()
            case "b":
                return str(value == "1")
            case "n":
                if attributes.get("s", "0") in self._date_styles:
                    with suppress(OverflowError, ValueError):
                        return str(from_excel(float(value), self._epoch))
                if value.isdigit():
                    return Decimal(value[:MAX_CELL_CHARACTERS])
                return Decimal(f"{float(value):.15g}")  # as a spreadsheet shows it: 0.1 + 0.2 = 0.3
            case _:
                return value.strip()[:MAX_CELL_CHARACTERS]

    def _links(self, part: str) -> dict[str, str]:
        """The parts that `part` refers to, each under the link's id and under its type."""
        folder, name = posixpath.split(part)
        listed = self._package.elements(posixpath.join(folder, "_rels", f"{name}.rels"))
        links = {}
        for _, element, link, _ in islice(listed, _MOST_LINKS):
            if element == "Relationship":
                target = posixpath.normpath(posixpath.join(folder, link["Target"])).lstrip("/")
                links[link["Id"]] = links[link["Type"].rpartition("/")[2]] = target
        return links

    def _visible_sheets(self, main: str, links: dict[str, str]) -> Iterator[tuple[str, str]]:
        for _, name, attributes, _ in self._package.elements(main):
            if name == "workbookPr" and attributes.get("date1904") in ("1", "true"):
                self._epoch = MAC_EPOCH
            elif name == "sheet" and attributes.get("state", "visible") == "visible":
                link = next(value for key, value in attributes.items() if key.endswith(":id"))
                yield attributes["name"][:MAX_CELL_CHARACTERS], links[link]

    def _shared_texts(self, part: str) -> list[bytes]:
        """As bytes, since one wide character would make a string four times the size."""
        texts, value, size = [], "", 0
        for parent, name, _, text in self._package.elements(part):
            if name == "t" and parent != "rPh":
                value = (value + text)[:MAX_CELL_CHARACTERS]
            elif name == "si":
                texts.append(value.strip().encode())
                value, size = "", size + len(texts[-1])
                if len(texts) > MAX_TEXTS or size > MAX_TEXT_BYTES:
                    raise too_large(f"{MAX_TEXTS:,} different texts, of {MAX_TEXT_BYTES >> 20} MB")
        return texts

    def _styles_of_dates(self, part: str) -> set[str]:
        """A date is a number whose style has a date's format. Styles are known by their place."""
        dated = {number for number, code in BUILTIN_FORMATS.items() if is_date_format(code)}
        listed = (e for e in self._package.elements(part) if e[0] in ("numFmts", "cellXfs"))
        styles = []
        for _, name, attributes, _ in islice(listed, _MOST_STYLES):
            number = int(attributes.get("numFmtId", 0))
            if name == "xf":
                styles.append(number)
            elif is_date_format(attributes.get("formatCode", "")[:MAX_CELL_CHARACTERS]):
                dated.add(number)
        return {str(place) for place, number in enumerate(styles) if number in dated}


@contextmanager
def _damage_refused() -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception as error:  # damage surfaces as any error of the zip, the XML or a value
        raise UnreadableStatement(
            "The file is not a readable .xlsx workbook. Save it again as .xlsx or as CSV."
        ) from error
