"""Noticing a status or a currency in a column whose name is not known.

Left unread, `Declined` or `USD` would pass for a payment in the store's currency. Such a column may
also be about something else, so the sender is asked, unless its name says that it is: a first name
or an identity check.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

from service.adapters.statements import vocabulary
from service.adapters.statements.cells import Cell, UnreadableStatement, words_of
from service.adapters.statements.currencies import foreign, is_currency
from service.adapters.statements.header import UNUSED, Header, Preview
from service.domain.ledger.statements.entries import StatementLine
from service.domain.money import Money

_MOST_DIFFERENT = 100  # a column with more different cells holds names or ids
_NO = frozenset({"false", "no", "nein", "non", "falsch", "faux", "falso"})
_YES = frozenset({"true", "yes", "ja", "oui", "si", "sí", "sì", "wahr", "vrai"})
_WITHOUT = ("no ", "kein ", "keine ", "aucun ", "aucune ", "sans ", "sin ", "nessun ", "geen ")


class UnreadColumns:
    """Watch each row, and then `check`: a cell matters only if its row is read as paid."""

    def __init__(self, header: Header, money: Money) -> None:
        self._header, self._money = header, money
        read = {at for field, at in header.places.items() if not header.is_doubtful(field)}
        self._subjects = [vocabulary.subject_of(name) for name in header.cells]
        self._seen: dict[int, dict[Cell, str | None]] = {
            place: {}
            for place, subject in enumerate(self._subjects)
            if place not in read and subject != "other"
        }
        self._suspects: dict[int, dict[tuple[int, str], Cell]] = {}

    def watch(self, number: int, cells: list[Cell]) -> None:
        for place in [place for place in self._seen if place < len(cells)]:
            seen, cell = self._seen[place], cells[place]
            if cell not in seen:
                seen[cell] = self._field_of(place, str(cell))
            if (field := seen[cell]) and field not in self._header.given:
                self._suspects.setdefault(number, {})[place, field] = cell
            if len(seen) > _MOST_DIFFERENT:
                del self._seen[place]

    def check(self, lines: Iterable[StatementLine], read: Collection[str]) -> None:
        """`read` has the fields whose columns were read."""
        places = {field: self._header.places[field] for field in read}
        if self._header.units or self._header.currency:
            read = {*read, "currency"}
        for line in lines:
            if (line.kind, line.status, line.currency) != ("payment", "completed", None):
                continue
            for (place, field), cell in self._suspects.get(line.row, {}).items():
                if place not in places.values() and not (field in read and _is_usual(field, cell)):
                    raise self._refusal(line.row, field, cell, place, places.get(field))

    def _field_of(self, place: int, cell: str) -> str | None:
        code = len(cell) == 3 and not cell.istitle()  # FR is also a country, and Ron a name
        if (code or not cell.isalpha()) and is_currency(cell) and foreign(cell, self._money):
            return "currency"
        if cell.casefold() in _NO:
            unpaid = vocabulary.status_of(self._header.cells[place]) == "completed"
        elif cell.casefold() in _YES:
            unpaid = _is_undoing(self._header.cells[place])
        elif len(cell.split()) > (1 if self._subjects[place] == "note" else 2):
            unpaid = False
        else:
            said = vocabulary.status_in_type(cell) or vocabulary.kind_of(cell) == "chargeback"
            unpaid = bool(said) and not cell.casefold().startswith(_WITHOUT)
        return "status" if unpaid else None

    def _refusal(
        self, row: int, field: str, cell: Cell, place: int, used: int | None
    ) -> UnreadableStatement:
        names = self._header.names
        return UnreadableStatement(
            f"Row {row}: the column {names[place]!r} has {str(cell)[:60]!r}, and may be the "
            f"payment's {field}. If it is, map it with the column option {field}:{names[place]}. "
            f"If not, map {field}:{UNUSED if used is None else names[used]}."
        )


def offered(preview: Preview, given: Collection[str]) -> Preview:
    """With the columns that look like the status and the currency, so that picking keeps them."""
    columns = dict(preview.columns)
    for field, fits in (("status", vocabulary.status_of), ("currency", is_currency)):
        for place, name in enumerate(preview.names):
            cells = [str(row[place]) for row in preview.rows if place < len(row)]
            free = field not in (*given, *columns) and name not in columns.values()
            if free and cells and not vocabulary.subject_of(name) and all(map(fits, cells)):
                columns[field] = name
    return replace(preview, columns=columns)


def _is_undoing(name: Cell) -> bool:
    """`Refunded` or `Disputed`, but not `Refund allowed`."""
    return len(words_of(name)) == 1 and vocabulary.status_of(name) in ("failed", "reversed")


def _is_usual(field: str, cell: Cell) -> bool:
    """Beside its own column: the currency before an exchange, or a settlement still to come."""
    to_come = str(cell).casefold() in _NO or vocabulary.status_in_type(cell) == "pending"
    return field == "currency" or to_come
