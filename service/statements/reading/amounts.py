"""Amounts, however they are spelled, as signed whole numbers of the smallest unit.

Most cells have one reading. `1,500` has two, and takes the decimal mark that the other amounts
show. Nothing is ever rounded. Cells that differ only in their digits are spelled alike, so each
spelling is worked out once.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

from schemas.limits import MAX_AMOUNT
from service.domain.money import Money
from service.statements.reading.cells import bad_cell
from service.statements.reading.currencies import could_be_currency, foreign
from service.statements.reading.layouts import DecimalMark

_UNIT = r"[^\d\s.,'()+-]{1,12}?(?:(?<=[A-Za-z])\.)?"
_AMOUNT = re.compile(
    rf"'?(?P<before>[-+(]?) ?(?P<prefix>{_UNIT})? ?(?P<inside>[-+(]?) ?"
    r"(?P<number>[.,]?\d(?:[\d.,' ]*\d)?(?:[eE][-+]?\d\d?)?)(?:[.,]-+)?"  # 40,- is 40,00
    rf" ?(?P<suffix>{_UNIT})?? ?(?P<after>[-+)]?) ?(?P<side>(?<![A-Za-z])(?i:[CD]R?|[SH]))?",
    re.ASCII,
)
_NO_FIGURE = re.compile(r"[\W_]*|n\W?a\W?|nil|null|none|nan", re.IGNORECASE)
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_DEBITS = ("D", "DR", "S")  # after an amount. S is Soll; C, CR and H mark a credit
_LOCALES: dict[DecimalMark, tuple[str, ...]] = {"point": ("en", "en_IN"), "comma": ("de",)}
_GROUPS = {"point": str.maketrans("' ", ",,"), "comma": str.maketrans("' ", "..")}
_PLAIN = {"point": str.maketrans("", "", ",' "), "comma": str.maketrans(",", ".", ".' ")}
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_TYPOGRAPHY = _FULL_WIDTH | str.maketrans("\u00a0\u202f\u2009\u2212\u2013\u2019", "   --'")
_SHAPE = str.maketrans("23456789", "11111111")


class _Spelling(NamedTuple):
    """`number` is where the digits stand, and `marks` has each decimal mark that can read them."""

    number: slice
    sign: int
    marks: tuple[DecimalMark, ...]
    currency: str | None


class Amounts:
    """Reads a file's amounts. Its clear cells settle the decimal mark of the ambiguous ones.

    `foreign` has the currency of each cell that names another than the store's.
    """

    def __init__(self, cells: Iterable[str], money: Money, mark: DecimalMark | None) -> None:
        shapes = {cell: cell.translate(_SHAPE) for cell in set(cells)}
        spelled = {shape: _spelling(shape, money) for shape in set(shapes.values())}
        shown = {each.marks[0] for each in spelled.values() if each and len(each.marks) == 1}
        self._money, self._mark = money, mark or (shown.pop() if len(shown) == 1 else None)
        self._spellings = {cell: each for cell, shape in shapes.items() if (each := spelled[shape])}
        self.foreign = {cell: s.currency for cell, s in self._spellings.items() if s.currency}

    def value(self, cell: str, is_wanted: bool) -> int | None:
        """The amount in the smallest unit. None if the cell has no figure, or is not wanted."""
        spelling, money = self._spellings.get(cell), self._money
        if not is_wanted or (not spelling and _NO_FIGURE.fullmatch(cell)):
            return None
        if not spelling:
            raise bad_cell("amount", cell, "is not a number")
        units = self._number(cell, spelling).scaleb(money.decimals)
        if units > MAX_AMOUNT:
            raise bad_cell("amount", cell, f"is over the limit of {money.words(MAX_AMOUNT)}")
        if units != int(units):
            places = f"{money.currency} has {money.decimals} decimal places"
            raise bad_cell("amount", cell, f"is finer than a transfer can be: {places}")
        return spelling.sign * int(units)

    def _number(self, cell: str, spelling: _Spelling) -> Decimal:
        digits, decimals = cell[spelling.number], self._money.decimals
        digits = digits if digits.isascii() else digits.translate(_TYPOGRAPHY)
        if self._mark in spelling.marks:
            return Decimal(digits.translate(_PLAIN[self._mark]))
        values = sorted({Decimal(digits.translate(_PLAIN[each])) for each in spelling.marks})
        # Three digits follow the only separator. They are no fraction if the currency has none,
        # nor after a comma unless the currency has that many places.
        if len(values) > 1 and not (decimals == 0 or ("," in digits and decimals < 3)):
            either = " or ".join(f"{value.normalize():f}" for value in values)
            raise bad_cell("amount", cell, f"may be {either}. Set the decimal mark: point or comma")
        return values[-1]


def _spelling(shape: str, money: Money) -> _Spelling | None:
    parts = _AMOUNT.fullmatch(shape.translate(_TYPOGRAPHY)) if len(shape) < 60 else None
    if not parts or not (sign := _SIGNS.get(parts["before"] + parts["inside"] + parts["after"])):
        return None
    units = [unit for unit in (parts["prefix"], parts["suffix"]) if unit]
    marks = tuple(mark for mark in _LOCALES if _is_number(parts["number"], mark))
    if not marks or not all(could_be_currency(unit, money) for unit in units):
        return None
    sign = -1 if (parts["side"] or "").upper() in _DEBITS else sign
    currency = next(filter(None, (foreign(unit, money) for unit in units)), None)
    return _Spelling(slice(*parts.span("number")), sign, marks, currency)


def _is_number(number: str, mark: DecimalMark) -> bool:
    from babel.numbers import parse_decimal  # slow to import, and only a statement needs it

    for locale in _LOCALES[mark]:
        with suppress(ValueError, ArithmeticError):
            parse_decimal(number.translate(_GROUPS[mark]), locale, strict=True)
            return True
    return False
