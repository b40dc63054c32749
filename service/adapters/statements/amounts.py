"""Columns of amounts, however they are spelled, as signed whole numbers of the smallest unit.

Most cells have one reading. `1,500` has two, and takes the decimal mark that the rest of the
column shows. Nothing is ever rounded.
"""

import re
from decimal import Decimal
from typing import Literal, NamedTuple, cast

from schemas.fields import MAX_AMOUNT
from service.adapters.statements.cells import Cell, Column, unreadable
from service.adapters.statements.currencies import could_be_currency, foreign
from service.domain.money import Money

DecimalMark = Literal["point", "comma"]

_UNIT = r"[^\d\s.,'()+-]{1,12}?(?:(?<=[A-Za-z])\.)?"
_AMOUNT = re.compile(
    rf"'?(?P<before>[-+(]?) ?(?P<prefix>{_UNIT})? ?(?P<inside>[-+(]?) ?"
    r"(?P<number>[.,]?\d(?:[\d.,' ]*\d)?(?:[eE][-+]?\d\d?)?)"
    rf" ?(?P<suffix>{_UNIT})?? ?(?P<after>[-+)]?) ?(?P<side>(?<![A-Za-z])(?i:[CD]R?|[SH]))?",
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
_NO_CENTS = re.compile(r"(?<=\d)[.,]-+")  # 40,- is 40,00
_DEBITS = ("D", "DR", "S")  # after an amount. S is Soll; C, CR and H mark a credit
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}


class Amount(NamedTuple):
    """`currency` is None unless the amount is in another than the store's."""

    value: int
    currency: str | None


class _Spelling(NamedTuple):
    """The value under each decimal mark, where that mark gives one."""

    point: Decimal | None
    comma: Decimal | None
    currency: str | None = None


def amounts(columns: list[Column], money: Money, mark: DecimalMark | None) -> list[list[Amount]]:
    """Columns that are read together show each other's decimal mark."""
    rows = {cell: row for column in columns for cell, row in column.distinct().items()}
    spellings = {cell: _spelling(row, cell, money) for cell, row in rows.items()}
    shown: set[DecimalMark] = {
        "point" if s.comma is None else "comma"
        for s in spellings.values()
        if s.point is None or s.comma is None
    }
    mark = mark or (shown.pop() if len(shown) == 1 else None)
    read = {}
    for cell, row in rows.items():
        spelling = spellings.pop(cell)
        value = _whole(row, cell, _value(row, cell, spelling, mark, money), money)
        read[cell] = Amount(value, spelling.currency)
    return [[read[cell] for cell in column.cells] for column in columns]


def _spelling(row: int, cell: Cell, money: Money) -> _Spelling:
    if isinstance(cell, Decimal):
        return _Spelling(cell, cell)
    text = _NO_CENTS.sub("", cell.translate(_TYPOGRAPHY))
    parts = _AMOUNT.fullmatch(text) if len(text) < 60 else None
    if parts and (sign := _SIGNS.get(parts["before"] + parts["inside"] + parts["after"])):
        sign = -1 if (parts["side"] or "").upper() in _DEBITS else sign
        units = [unit for unit in (parts["prefix"], parts["suffix"]) if unit]
        numbers = [form.fullmatch(parts["number"]) for form in _NUMBERS.values()]
        if any(numbers) and all(could_be_currency(unit, money) for unit in units):
            point, comma = (sign * _decimal(number) if number else None for number in numbers)
            others = filter(None, (foreign(unit, money) for unit in units))
            return _Spelling(point, comma, next(others, None))
    raise unreadable(row, "amount", cell, "is not a number")


def _decimal(number: re.Match[str]) -> Decimal:
    whole, fraction, exponent = number.groups("")
    return Decimal(f"0{re.sub('[^0-9]', '', whole)}.{fraction}{exponent}")


def _value(
    row: int, cell: Cell, spelling: _Spelling, mark: DecimalMark | None, money: Money
) -> Decimal:
    values = {value for value in (spelling.point, spelling.comma) if value is not None}
    if len(values) == 1:
        return values.pop()
    if mark:
        return cast(Decimal, getattr(spelling, mark))
    # Three digits follow the only separator. They are no fraction if the currency has none, nor
    # after a comma unless the currency has that many places.
    if money.decimals == 0 or ("," in str(cell) and money.decimals < 3):
        return max(values, key=abs)
    either = " or ".join(f"{value.normalize():f}" for value in sorted(values, key=abs))
    raise unreadable(row, "amount", cell, f"may be {either}. Set the decimal mark: point or comma")


def _whole(row: int, cell: Cell, value: Decimal, money: Money) -> int:
    if not value.is_finite() or abs(value.scaleb(money.decimals)) > MAX_AMOUNT:
        raise unreadable(row, "amount", cell, f"is over the limit of {money.words(MAX_AMOUNT)}")
    units = value.scaleb(money.decimals)
    if units != int(units):
        places = f"{money.currency} has {money.decimals} decimal places"
        raise unreadable(row, "amount", cell, f"is finer than a transfer can be: {places}")
    return int(units)
