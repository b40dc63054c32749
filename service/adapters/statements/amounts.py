"""A column of amounts, however it is spelled, as signed whole numbers of the smallest unit.

Most cells have one reading. `1,500` has two, and takes the decimal mark that the rest of the
column shows. Nothing is ever rounded.
"""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from schemas.fields import MAX_AMOUNT
from service.adapters.statements.grid import Cell, Column, unreadable
from service.domain.money import Money

DecimalMark = Literal["point", "comma"]

_UNIT = r"[A-Z]{0,2}[$€£¥₹]|[A-Za-z]{3,12}"
_AMOUNT = re.compile(
    rf"'?(?P<before>[-+(]?) ?(?P<prefix>{_UNIT})? ?(?P<inside>[-+(]?)"
    r"(?P<number>[.,]?\d(?:[\d.,' ]*\d)?(?:[eE][-+]?\d\d?)?)"
    rf" ?(?P<suffix>{_UNIT})? ?(?P<after>[-)]?)",
    re.ASCII,
)
_NUMBER = (
    r"(\d*|[1-9]\d{0,2}(?:[GROUP' ]\d{3})+|[1-9]\d?(?:[GROUP]\d\d)+[GROUP]\d{3})"
    r"(?:[MARK](\d+))?([eE].+)?"
)
_NUMBERS: dict[DecimalMark, re.Pattern[str]] = {
    "point": re.compile(_NUMBER.replace("GROUP", ",").replace("MARK", ".")),
    "comma": re.compile(_NUMBER.replace("GROUP", ".").replace("MARK", ",")),
}
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_TYPOGRAPHY = _FULL_WIDTH | str.maketrans("\u00a0\u202f\u2009\u2212\u2013\u2019", "   --'")
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}


@dataclass(frozen=True, slots=True)
class _Spelling:
    readings: dict[DecimalMark, Decimal]
    unit: str = ""


def amounts(column: Column, money: Money, mark: DecimalMark | None) -> list[int]:
    first_rows = {cell: row for row, cell in reversed(column)}
    spellings = {
        cell: _spelling(first_rows[cell], cell) for cell in dict.fromkeys(c for _, c in column)
    }
    _check_units(spellings, first_rows, money)
    shown = {next(iter(s.readings)) for s in spellings.values() if len(s.readings) == 1}
    mark = mark or (shown.pop() if len(shown) == 1 else None)
    values = {
        cell: _whole(first_rows[cell], cell, _value(first_rows[cell], cell, s, mark, money), money)
        for cell, s in spellings.items()
    }
    return [values[cell] for _, cell in column]


def _spelling(row: int, cell: Cell) -> _Spelling:
    if isinstance(cell, Decimal):
        return _Spelling({"point": cell, "comma": cell})
    parts = _AMOUNT.fullmatch(cell.translate(_TYPOGRAPHY)) if len(cell) < 60 else None
    if parts and (sign := _SIGNS.get(parts["before"] + parts["inside"] + parts["after"])):
        numbers = {mark: form.fullmatch(parts["number"]) for mark, form in _NUMBERS.items()}
        if readings := {mark: sign * _decimal(n) for mark, n in numbers.items() if n}:
            return _Spelling(readings, (parts["prefix"] or parts["suffix"] or "").upper())
    raise unreadable(row, "amount", cell, "is not a number")


def _decimal(number: re.Match[str]) -> Decimal:
    whole, fraction, exponent = number.groups("")
    return Decimal(f"0{re.sub('[^0-9]', '', whole)}.{fraction}{exponent}")


def _check_units(spellings: dict[Cell, _Spelling], rows: dict[Cell, int], money: Money) -> None:
    """A code must be the store's own. A symbol can mean many currencies, but one in a file."""
    symbol = None
    for cell, spelling in spellings.items():
        if spelling.unit.isalpha():
            if spelling.unit != money.currency.upper():
                raise unreadable(rows[cell], "amount", cell, f"is not in {money.currency}")
        elif spelling.unit and spelling.unit != (symbol := symbol or spelling.unit):
            raise unreadable(rows[cell], "amount", cell, f"is not in {symbol}, as those above are")


def _value(
    row: int, cell: Cell, spelling: _Spelling, mark: DecimalMark | None, money: Money
) -> Decimal:
    values = set(spelling.readings.values())
    if len(values) == 1:
        return values.pop()
    if mark:
        return spelling.readings[mark]
    # Three digits follow the only separator. They are no fraction if the currency has none, nor
    # after a comma unless the currency has that many places.
    if money.decimals == 0 or ("," in str(cell) and money.decimals < 3):
        return max(values, key=abs)
    either = " or ".join(f"{value.normalize():f}" for value in sorted(values, key=abs))
    raise unreadable(row, "amount", cell, f"may be {either}. Set the decimal mark: point or comma")


def _whole(row: int, cell: Cell, value: Decimal, money: Money) -> int:
    if not value.is_finite() or abs(value.scaleb(money.decimals)) > MAX_AMOUNT:
        raise unreadable(row, "amount", cell, f"is over the limit of {money.format(MAX_AMOUNT)}")
    units = value.scaleb(money.decimals)
    if units != int(units):
        places = f"{money.currency} has {money.decimals} decimal places"
        raise unreadable(row, "amount", cell, f"is finer than a transfer can be: {places}")
    return int(units)
