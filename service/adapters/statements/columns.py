"""The rows under a statement's header that are transfers, as a column for each field.

A row is passed over only when it plainly is no transfer: a repeated header, a ruled line, a total
or a closing note. Any other row is handed on, to be read or refused.
"""

import re
from collections.abc import Iterator

from service.adapters.statements import cells as limits
from service.adapters.statements.cells import Cell, Column, Row, too_large
from service.adapters.statements.dates import possible_days
from service.adapters.statements.header import Header
from service.adapters.statements.split_amounts import SplitAmounts
from service.adapters.statements.unread import UnreadColumns

_TOTAL = re.compile(
    r"\W*(\w+ )?(sub-?)?(totals?|sum|summe|gesamt\w*|balance|net|totale|totaal|saldo|solde|razem"
    r"|suma|summa)([ :].*|\W*)",
    re.IGNORECASE,
)
_PLAIN_TOTAL = re.compile(r"(grand |daily |sub-?)?totals?:?", re.IGNORECASE)
_BALANCE = re.compile(
    r"(opening|closing) balance|balance \w+ forward|(anfangs|end)saldo", re.IGNORECASE
)
_PROSE = re.compile(r"\W|[^\W\d][^\d\s;|,]*([\s:]|$)|\d+ [^\W\d]+$")
_RULE = re.compile(r"[-=_*+ ]*")
_MOST_NOTES = 1000


def columns(header: Header, unread: UnreadColumns) -> dict[str, Column]:
    """Only the cells of known fields are kept, so other columns take no memory."""
    places, size = header.places, 0
    rows: list[int] = []
    found = {field: Column(str(header.cells[place]), rows, []) for field, place in places.items()}
    splits = SplitAmounts(header)
    for number, cells in _TransferRows(header):
        splits.watch(number, cells)
        unread.watch(number, cells)
        rows.append(number)
        for field, place in places.items():
            cell = cells[place] if place < len(cells) else ""
            found[field].cells.append(cell)
            size += len(str(cell).encode())
        if len(rows) > limits.MAX_ROWS:
            raise too_large(f"{limits.MAX_ROWS:,} rows")
        if size > limits.MAX_BYTES:  # a workbook can repeat one long text in every row
            raise too_large(f"{limits.MAX_BYTES >> 20} MB of text")
    splits.check()
    return found


class _TransferRows:
    def __init__(self, header: Header) -> None:
        self._header, self._places, self._amounts = header, header.places, header.amount_form

    def __iter__(self) -> Iterator[Row]:
        notes: list[Row] = []
        for row in self._header.grid.rows:
            cells = row[1]
            if cells == self._header.cells or _is_rule(cells) or self._is_total(cells):
                continue
            if len(notes) < _MOST_NOTES and self._is_note(cells):
                notes.append(row)
                continue
            yield from notes  # more transfers follow, so these were damaged rows and no footer
            notes.clear()
            yield row

    def _cell(self, cells: list[Cell], field: str) -> Cell:
        place = self._places.get(field, len(cells))
        return cells[place] if place < len(cells) else ""

    def _is_total(self, cells: list[Cell]) -> bool:
        day, reference = str(self._cell(cells, "date")), str(self._cell(cells, "reference"))
        if reference and _has_digit(day) and not _TOTAL.fullmatch(day):
            labelled = _PLAIN_TOTAL.fullmatch(reference) or _BALANCE.fullmatch(reference)
            return bool(labelled) and not any(self._cell(cells, f) for f in ("player", "type"))
        held = [str(cell)[:80] for cell in cells if cell != ""]
        # Beside a player's name, "Net banking" in a later column is no label.
        player = str(self._cell(cells, "player"))
        labels = (held[0], player) if player else held
        return any(_TOTAL.fullmatch(label) or _BALANCE.fullmatch(label) for label in labels)

    def _is_note(self, cells: list[Cell]) -> bool:
        """A line of prose, or sums under any label or none: a few cells, and no date."""
        summed = any(_has_digit(self._cell(cells, field)) for field in self._amounts)
        if summed and self._cell(cells, "reference") != "":
            return False
        held = [cell for cell in cells if cell != ""]
        first = self._places[min(self._amounts, key=self._places.__getitem__)]
        labels = [c for at, c in enumerate(cells) if c != "" and (at < first or not _has_digit(c))]
        if summed and not labels and not self._cell(cells, "date"):
            return True
        few = len(labels) <= 1 if summed else len(held) <= 3
        prose = bool(_PROSE.match(str(held[0])))
        return few and prose and not possible_days(self._cell(cells, "date"))


def _is_rule(cells: list[Cell]) -> bool:
    return all(_RULE.fullmatch(str(cell)) for cell in cells)


def _has_digit(cell: Cell) -> bool:
    return any(map(str.isdigit, str(cell)))
