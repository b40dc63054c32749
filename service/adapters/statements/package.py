"""The XML inside an .xlsx file, as a stream of elements, in bounded memory and time.

A few kilobytes of zip can unpack to millions of elements, and a parser that builds a tree, as
openpyxl's does, keeps each of them. This keeps none.
"""

import io
import zipfile
from collections.abc import Iterator
from functools import partial
from xml.parsers import expat

from service.adapters.statements.cells import MAX_ROWS, too_large

MAX_UNPACKED_BYTES = 256 * 2**20
MAX_CELLS = 5_000_000  # 250,000 rows of 20 columns
MAX_ELEMENTS = 4 * MAX_CELLS
_MOST_FILLED_ROWS = MAX_ROWS * 11 // 10  # some are titles and totals
_CHUNK = 2**16
_LONGEST_ELEMENT = 2**20
_DEEPEST = 32
_MOST_NAMES = 2000

Element = tuple[str, str, dict[str, str], str]  # its parent's name, its own, attributes, text


class Package:
    def __init__(self, file: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(file))
        self._elements = 0
        parts = self._zip.infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise too_large(f"{MAX_UNPACKED_BYTES >> 20} MB when unpacked")
        if any(p.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for p in parts):
            raise ValueError("zipfile unpacks other methods without a limit, and .xlsx has none.")

    def check_sheets(self, parts: list[str]) -> None:
        """Counting bytes is a hundred times faster than parsing them, so this refuses quickly."""
        cells = 0
        for part in parts:
            filled_rows = 0
            for chunk in self._chunks(part):
                cells += sum(map(chunk.count, (b"<c ", b"<c>", b"<c/")))
                filled_rows += chunk.count(b"</c></row>")
                if cells > MAX_CELLS:
                    raise too_large(f"{MAX_CELLS:,} cells")
                if filled_rows > _MOST_FILLED_ROWS:
                    raise too_large(f"{MAX_ROWS:,} rows")

    def elements(self, part: str) -> Iterator[Element]:
        """Each as it ends, so after its children. Names have no namespace prefix."""
        parser, silent = _XmlParser(), 0
        for chunk in self._chunks(part):
            ended = parser.feed(chunk)
            silent = 0 if ended else silent + len(chunk)
            self._elements += len(ended)
            if self._elements > MAX_ELEMENTS:
                raise too_large(f"{MAX_CELLS:,} cells")
            if silent > _LONGEST_ELEMENT:
                raise ValueError("An element is longer than any cell can be.")
            yield from ended
        yield from parser.feed(b"")

    def _chunks(self, part: str) -> Iterator[bytes]:
        with self._zip.open(part) as file:
            yield from iter(partial(file.read, _CHUNK), b"")


class _XmlParser:
    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._open: list[tuple[str, dict[str, str]]] = [("", {})]
        self._ended: list[Element] = []
        self._text: list[str] = []
        self._expat = expat.ParserCreate(intern=self._names)
        self._expat.buffer_text = True
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._text.append
        self._expat.StartDoctypeDeclHandler = self._refuse_doctype

    def feed(self, chunk: bytes) -> list[Element]:
        """The elements that ended within the chunk. An empty one ends the document."""
        self._ended = []
        self._expat.Parse(chunk, not chunk)
        if len(self._open) > _DEEPEST or len(self._names) > _MOST_NAMES:
            raise ValueError("No workbook nests so deeply, or has so many kinds of element.")
        return self._ended

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._open.append((name.rpartition(":")[2], attributes))
        self._text.clear()

    def _end(self, _: str) -> None:
        name, attributes = self._open.pop()
        self._ended.append((self._open[-1][0], name, attributes, "".join(self._text)))
        self._text.clear()

    @staticmethod
    def _refuse_doctype(*_: object) -> None:
        raise ValueError("A document type can define entities that expand without limit.")
