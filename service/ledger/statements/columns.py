"""Finding a statement's header, and under it the rows that are transfers.

A row is passed over only when it plainly is no transfer: a title, a repeated header, a total or
a closing note. Any other row is handed on, to be read or refused.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from service.ledger.statements.grid import Cell, Grid, Row, UnreadableStatement

MAX_TITLE_ROWS = 50
# A column's own name comes first, and wins over the names that stand in for it.
NAMES = {
    "date": (
        "date",
        "transactiondate",
        "bookingdate",
        "datetime",
        "timestamp",
        "createdat",
        "created",
    ),
    "reference": (
        "reference",
        "ref",
        "referenceid",
        "referencenumber",
        "merchantreference",
        "transactionreference",
        "transactionid",
    ),
    "player": ("player", "playerid", "customer", "customerid", "user", "userid"),
    "type": ("type", "transactiontype", "direction"),
    "amount": ("amount", "grossamount", "gross", "transactionamount"),
}
REQUIRED = ("date", "reference", "amount")

_TOTAL = re.compile(
    r"\W*(\w+ )?(sub-?)?(totals?|sum|summe|gesamt|balance|net)([ :].*|\W*)", re.IGNORECASE
)
_SPLIT_NUMBER = re.compile(r"\d{2,3}(\.\d+)?")

Column = list[tuple[int, Cell]]  # each cell with the number of its row


@dataclass(frozen=True)
class Header:
    grid: Grid
    cells: list[Cell]
    places: dict[str, int]

    def cell(self, cells: list[Cell], field: str) -> Cell:
        place = self.places[field]
        return cells[place] if place < len(cells) else ""


def columns(grids: list[Grid], renamed: Mapping[str, str]) -> dict[str, Column]:
    """The cells of each field that the file has. `renamed` gives a field its column's name."""
    header = _only_header(grids, NAMES | {f: (_plain(name),) for f, name in renamed.items()})
    for field in renamed.keys() - header.places.keys():
        raise UnreadableStatement(f"The header has no column {renamed[field]!r}, for the {field}.")
    rows = list(_transfers(header))
    return {f: [(number, header.cell(cells, f)) for number, cells in rows] for f in header.places}


def _only_header(grids: list[Grid], names: Mapping[str, tuple[str, ...]]) -> Header:
    nearest = [_nearest_header(grid, names) for grid in grids]
    whole = [header for header in nearest if header.places.keys() >= set(REQUIRED)]
    if len(whole) > 1 and whole[0].grid.sheet is not None:
        sheets = " and ".join(repr(header.grid.sheet) for header in whole[:2])
        raise UnreadableStatement(f"The sheets {sheets} both list transfers. Send one at a time.")
    if not whole:
        raise _no_header(max(nearest, key=_likeness, default=None))
    return whole[0]


def _nearest_header(grid: Grid, names: Mapping[str, tuple[str, ...]]) -> Header:
    """Reads the grid as far as its header, or else finds the row that is most like one."""
    nearest = Header(grid, [], {})
    for number, cells in _top(grid):
        plain = [_plain(str(cell)) for cell in cells]
        found = {f: next((n for n in known if n in plain), None) for f, known in names.items()}
        header = Header(grid, cells, {f: plain.index(n) for f, n in found.items() if n is not None})
        if header.places.keys() >= set(REQUIRED):
            for field in (f for f, name in found.items() if name and plain.count(name) > 1):
                raise UnreadableStatement(
                    f"Row {number}: two columns could be the {field}. Rename or remove one."
                )
            return header
        nearest = max(nearest, header, key=_likeness)
    return nearest


def _top(grid: Grid) -> Iterator[Row]:
    try:
        yield from islice(grid.rows, MAX_TITLE_ROWS)
    except UnreadableStatement:
        if grid.sheet is not None:  # quoted text is bound to fail under the wrong delimiter
            raise


def _likeness(header: Header) -> tuple[int, int]:
    return len(header.places), len(header.cells)


def _no_header(nearest: Header | None) -> UnreadableStatement:
    clean = "A statement has a header like date,reference,player,type,amount."
    if nearest is None or not nearest.cells:
        return UnreadableStatement(f"The file is empty. {clean}")
    missing = [field for field in REQUIRED if field not in nearest.places]
    seen = ", ".join(repr(str(cell)[:30]) for cell in nearest.cells[:12])
    return UnreadableStatement(
        f"No column for the {' or the '.join(missing)} among {seen}. {clean} "
        f"If yours has other names, map each with the column option, as in {missing[0]}:NAME."
    )


def _plain(name: str) -> str:
    """'Player_ID' and 'player id' are one name, and so are 'Amount (EUR)' and 'amount'."""
    return re.sub(r"(?<=.)[(\[][^()\[\]]*[)\]]$|[\W_]", "", name.casefold())


def _transfers(header: Header) -> Iterator[Row]:
    notes: list[Row] = []
    for row in header.grid.rows:
        number, cells = row
        if cells == header.cells or _is_total(header, cells):
            continue
        if _is_note(header, cells):
            notes.append(row)
            continue
        yield from notes  # more transfers follow, so these were damaged rows and no footer
        notes.clear()
        if header.grid.sheet is None and _overflows(header, cells):
            raise UnreadableStatement(
                f"Row {number} has more cells than the header. "
                'Put quotation marks round a value that holds the separator, as in "1,500".'
            )
        yield row


def _is_total(header: Header, cells: list[Cell]) -> bool:
    day, reference = (str(header.cell(cells, field)) for field in ("date", "reference"))
    dated = any(map(str.isdigit, day)) and not _TOTAL.fullmatch(day)
    return not (dated and reference) and any(_TOTAL.fullmatch(str(cell)[:80]) for cell in cells)


def _is_note(header: Header, cells: list[Cell]) -> bool:
    """A line of prose, or a sum with no label."""
    held = [cell for cell in cells if cell != ""]
    if held == [header.cell(cells, "amount")]:
        return True
    prose = re.match(r"[^\w]|[^\W\d][^\d\s;|,]*([\s:]|$)", str(held[0]))
    return len(held) <= 2 and header.cell(cells, "amount") == "" and prose is not None


def _overflows(header: Header, cells: list[Cell]) -> bool:
    if any(cells[len(header.cells) :]):
        return True
    after = header.places["amount"] + 1
    named = after < len(header.cells) and header.cells[after] != ""
    shifted = len(cells) > len(header.cells) or not named
    return shifted and after < len(cells) and bool(_SPLIT_NUMBER.fullmatch(str(cells[after])))
