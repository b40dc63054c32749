"""Noticing a column that is not read, and may say that a row is no payment in the store's currency.

Left unread, `Declined`, `Fee` or `USD` would pass for one. The column may also be about something
else, so the sender is asked, unless its name says that it is: a first name or an identity check.
"""

import re
from collections.abc import Iterable, Sequence

from service.domain.money import Money
from service.statements.matching.entries import StatementLine
from service.statements.reading.cells import UnreadableStatement
from service.statements.reading.currencies import foreign, is_currency
from service.statements.reading.header import Header, Preview
from service.statements.reading.layouts import UNUSED, subjects_of, usual_meanings

_SHORT = re.compile(r"\D{1,30}|\w{1,4}")  # a word or a code: free text and ids are not searched
_UNDONE = {"failed", "reversed", "refund", "chargeback"}


class Doubts:
    """Watch the rows, and then `check`: a cell matters only if its row is read as paid."""

    def __init__(self, header: Header, money: Money) -> None:
        self._header, self._money = header, money
        self._has_currency = "currency" in header.places or bool(header.currency())
        read = {place for field, place in header.places.items() if field != "note"}
        self._places = [
            place
            for place, name in enumerate(header.cells)
            if not (header.layout.name or place in read or "other" in subjects_of(name))
        ]
        self._found: dict[int, tuple[int, str, str]] = {}  # by row: a place, a field and the cell

    def watch(self, numbers: Sequence[int], by_place: Sequence[Sequence[str]]) -> None:
        for place in self._places:
            cells = filter(_SHORT.fullmatch, set(by_place[place]))
            fields = {cell: self._field_of(self._header.cells[place], cell) for cell in cells}
            if any(fields.values()):
                for number, cell in zip(numbers, by_place[place], strict=True):
                    if (field := fields.get(cell)) and field not in self._header.said.columns:
                        self._found.setdefault(number, (place, field, cell))

    def check(self, lines: Iterable[StatementLine], preview: Preview) -> None:
        """Refuse a paid line with a cell in doubt, and propose its column in the `preview`."""
        names, places = self._header.names, self._header.places
        for line in lines:
            if line.row in self._found and line.is_paid and not line.currency:
                place, field, cell = self._found[line.row]
                preview.columns.setdefault(field, names[place])
                raise UnreadableStatement(
                    f"Row {line.row}: the column {names[place]!r} has {cell!r}, and may be the "
                    f"payment's {field}. If it is, map it with the column option {field}:"
                    f"{names[place]}. If not, map {field}:"
                    f"{names[places[field]] if field in places else UNUSED}."
                )

    def _field_of(self, name: str, cell: str) -> str | None:
        """The field that the column may be, if this cell would then change its row."""
        read, meanings = self._header.places, usual_meanings(cell)
        if is_currency(cell) and (len(cell) == 3 or not cell.isalpha()):  # FR is also a country
            return "currency" if foreign(cell, self._money) and not self._has_currency else None
        if "yes" in meanings:  # under a name such as `Refunded`
            meanings = usual_meanings(name) & _UNDONE
        elif "no" in meanings:  # under a name such as `Captured`
            meanings = {"pending"} if "completed" in usual_meanings(name) else set()
        elif not meanings and "status" in subjects_of(name):
            return "status"
        # Beside a status, `Pending` speaks of a settlement that is still to come.
        if meanings & _UNDONE or ("pending" in meanings and "status" not in read):
            return "status"
        return "type" if "fee" in meanings else None
