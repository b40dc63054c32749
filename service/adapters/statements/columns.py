"""The rows under a statement's header that are transfers.

A row is passed over only when it plainly is no transfer: a repeated header, a ruled line, a total
or a closing note. Any other row is handed on, to be read or refused.
"""

import re
from collections.abc import Iterator

from service.adapters.statements.dates import possible_days
from service.adapters.statements.grid import Cell, Column, Row, UnreadableStatement
from service.adapters.statements.header import OPTIONAL, Header

_TOTAL = re.compile(
    r"\W*(\w+ )?(sub-?)?(totals?|sum|summe|gesamt|balance|net)([ :].*|\W*)", re.IGNORECASE
)
_SPLIT_NUMBER = re.compile(r"\d{2,3}(\.\d+)?")
_PLAIN_TOTAL = re.compile(r"(grand |daily |sub-?)?totals?:?", re.IGNORECASE)
_PROSE = re.compile(r"\W|[^\W\d][^\d\s;|,]*([\s:]|$)|\d+ [^\W\d]+$")
_RULE = re.compile(r"[-=_*+ ]*")


def columns(header: Header) -> dict[str, Column]:
    """The cells of each field that the file has."""
    rows = list(_transfers(header))
    return {f: [(number, header.cell(cells, f)) for number, cells in rows] for f in header.places}


def _transfers(header: Header) -> Iterator[Row]:
    notes: list[Row] = []
    for row in header.grid.rows:
        number, cells = row
        if cells == header.cells or _is_rule(cells) or _is_total(header, cells):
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


def _is_rule(cells: list[Cell]) -> bool:
    return all(_RULE.fullmatch(str(cell)) for cell in cells)


def _is_total(header: Header, cells: list[Cell]) -> bool:
    day, reference = (str(header.cell(cells, field)) for field in ("date", "reference"))
    if reference and _has_digit(day) and not _TOTAL.fullmatch(day):
        labelled = _PLAIN_TOTAL.fullmatch(reference) is not None
        return labelled and not any(header.cell(cells, field) for field in OPTIONAL)
    held = [str(cell)[:80] for cell in cells if cell != ""]
    # Beside a player's name, "Net banking" in a later column is no label.
    player = str(header.cell(cells, "player"))
    return any(map(_TOTAL.fullmatch, (held[0], player) if player else held))


def _is_note(header: Header, cells: list[Cell]) -> bool:
    """A line of prose, or a sum under any label or none: a few cells, and no date."""
    summed = _has_digit(amount := header.cell(cells, "amount"))
    if summed and header.cell(cells, "reference") != "":
        return False
    held = [cell for cell in cells if cell != ""]
    if held == [amount]:
        return True
    few = len(held) <= (2 if summed else 3)
    return (
        few and bool(_PROSE.match(str(held[0]))) and not possible_days(header.cell(cells, "date"))
    )


def _has_digit(cell: Cell) -> bool:
    return any(map(str.isdigit, str(cell)))


def _overflows(header: Header, cells: list[Cell]) -> bool:
    if any(cells[len(header.cells) :]):
        return True
    after = header.places["amount"] + 1
    named = after < len(header.cells) and header.cells[after] != ""
    shifted = len(cells) > len(header.cells) or not named
    return shifted and after < len(cells) and bool(_SPLIT_NUMBER.fullmatch(str(cells[after])))
