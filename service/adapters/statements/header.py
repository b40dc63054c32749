"""Finding a statement's header among its titles, and the column of each field."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, product

from service.adapters.statements.grid import Cell, Grid, Row, UnreadableStatement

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
REQUIRED, OPTIONAL = ("date", "reference", "amount"), ("player", "type")
UNUSED = "none"  # the name to give an optional field whose column holds something else

_Names = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Header:
    grid: Grid
    cells: list[Cell]
    places: dict[str, int]

    def cell(self, cells: list[Cell], field: str) -> Cell:
        place = self.places.get(field, len(cells))
        return cells[place] if place < len(cells) else ""


def find_header(grids: list[Grid], renamed: Mapping[str, str]) -> Header:
    """`renamed` gives a field its column's name."""
    unused = {field for field in OPTIONAL if renamed.get(field) == UNUSED}
    given = {field: () if field in unused else (name,) for field, name in renamed.items()}
    header = _only_header(grids, NAMES | given)
    for field in renamed.keys() - unused - header.places.keys():
        raise UnreadableStatement(f"The header has no column {renamed[field]!r}, for the {field}.")
    return header


def _only_header(grids: list[Grid], names: _Names) -> Header:
    nearest = [_nearest_header(grid, names) for grid in grids]
    whole = [header for header in nearest if header.places.keys() >= set(REQUIRED)]
    if len(whole) > 1 and whole[0].grid.sheet is not None:
        sheets = " and ".join(repr(header.grid.sheet) for header in whole[:2])
        raise UnreadableStatement(f"The sheets {sheets} both list transfers. Send one at a time.")
    if not whole:
        raise _no_header(max(nearest, key=_likeness, default=None))
    return whole[0]


def _nearest_header(grid: Grid, names: _Names) -> Header:
    """Reads the grid as far as its header, or else finds the row that is most like one."""
    nearest = Header(grid, [], {})
    for number, cells in _top(grid):
        found = _named(cells, names)
        header = Header(grid, cells, {field: places[0] for field, places in found.items()})
        if header.places.keys() >= set(REQUIRED):
            for field in (field for field, places in found.items() if len(places) > 1):
                raise UnreadableStatement(
                    f"Row {number}: two columns could be the {field}. Remove one, or map the "
                    f"right one by its whole name, as in {field}:NAME."
                )
            return header
        nearest = max(nearest, header, key=_likeness)
    return nearest


def _named(cells: list[Cell], names: _Names) -> dict[str, list[int]]:
    """The places of each field's best name. A whole name wins over one with a remark after it."""
    spelled = [(spell, [spell(str(cell)) for cell in cells]) for spell in (_whole, _plain)]
    found: dict[str, list[int]] = {}
    for field, known in names.items():
        for name, (spell, labels) in product(known, spelled):
            if (wanted := spell(name)) and wanted in labels:
                found[field] = [place for place, label in enumerate(labels) if label == wanted]
                break
    return found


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


def _whole(name: str) -> str:
    return "".join(name.casefold().split())


def _plain(name: str) -> str:
    """'Player_ID' and 'player id' are one name, and so are 'Amount (EUR)' and 'amount'."""
    return re.sub(r"(?<=.)[(\[][^()\[\]]*[)\]]$|[\W_]", "", name.casefold())
