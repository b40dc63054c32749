"""Noticing an amount that the separator has cut in two: `1,500` without its quotation marks.

Such a row is one cell too long. Where rows leave out their last, empty cells, that does not show:
the 500 lands in the next column, and the amount would be read as 1.
"""

import re

from service.adapters.statements.cells import Cell, UnreadableStatement, words_of
from service.adapters.statements.header import Header
from service.adapters.statements.names import NAMES

_FIRST_PART = re.compile(r"\D{0,5}(\d+|\d{1,3}(?:[. ']\d{3})+)")
_SECOND_PART = re.compile(r"(\d{3}(\.\d+)?|\d\d)\D{0,4}")
_NUMERIC = {
    *("balance", "saldo", "solde", "tax", "vat", "id", "no", "number", "code", "amount"),
    *(name for field in ("amount", "debit", "credit", "net", "fee") for name in NAMES[field]),
}


class SplitAmounts:
    """Watch each row, and then `check`: only the whole file shows what the next column holds."""

    def __init__(self, header: Header) -> None:
        self._header = header
        places = header.places
        split = header.amount_form if header.grid.delimiter == "," else ()
        self._nexts = [places[field] + 1 for field in split]
        self._suspects: dict[int, dict[int, tuple[int, str]]] = {at: {} for at in self._nexts}
        self._numbers = dict.fromkeys(self._nexts, 0)
        self._rows, self._shortest = 0, len(header.cells)

    def watch(self, number: int, cells: list[Cell]) -> None:
        if self._header.grid.delimiter and any(cells[len(self._header.cells) :]):
            raise _refusal(f"Row {number} has more cells than the header.")
        self._rows, self._shortest = self._rows + 1, min(self._shortest, len(cells))
        for place in (place for place in self._nexts if place < len(cells)):
            first, second = str(cells[place - 1]), str(cells[place])
            self._numbers[place] += second[-1:].isdigit()
            if _SECOND_PART.fullmatch(second) and _FIRST_PART.fullmatch(first):
                self._suspects[place].setdefault(len(cells), (number, f"{first},{second}"))

    def check(self) -> None:
        width = len(self._header.cells)
        for place, suspects in self._suspects.items():
            for length, (number, joined) in suspects.items():
                if length > width or not self._is_named(place):
                    raise _refusal(f"Row {number} has more cells than the header.")
                if self._shortest < width or not self._holds_numbers(place):
                    raise _refusal(f"Row {number}: {joined!r} may be one amount or two cells.")

    def _is_named(self, place: int) -> bool:
        return place < len(self._header.cells) and self._header.cells[place] != ""

    def _holds_numbers(self, place: int) -> bool:
        places = self._header.places
        if place in (places.get(field) for field in ("date", "reference", "player", "currency")):
            return True
        words = words_of(self._header.cells[place])
        return bool(_NUMERIC & {*words, "".join(words)}) or 2 < self._rows == self._numbers[place]


def _refusal(cause: str) -> UnreadableStatement:
    return UnreadableStatement(
        f'{cause} Put quotation marks round a value that holds the separator, as in "1,500", '
        "and give every row as many cells as the header."
    )
