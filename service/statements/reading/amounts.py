"""Amounts, however they are spelled, as signed whole numbers of the smallest unit.

Most cells have one reading. `1,500` has two, and takes the decimal mark that the other amounts
show. Nothing is ever rounded. Cells that differ only in their digits are spelled alike, so each
spelling is worked out once.
"""

import re
from collections.abc import Callable, Iterable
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


class Amount(NamedTuple):
    """`currency` is None unless the amount is in another than the store's."""

    value: int
    currency: str | None


class _Spelling(NamedTuple):
    """`number` is where the digits stand, and `marks` has each decimal mark that can read them."""

    number: slice
    sign: int
    marks: tuple[DecimalMark, ...]
    currency: str | None


def amount_reader(
    cells: Iterable[str], money: Money, mark: DecimalMark | None
) -> Callable[[str], Amount | None]:
    """What reads one of these cells. It gives None for one that stands for no figure."""
    texts = {cell: cell if cell.isascii() else cell.translate(_TYPOGRAPHY) for cell in set(cells)}
    shapes = {cell: text.translate(_SHAPE) for cell, text in texts.items()}
    spellings = {shape: _spelling(shape, money) for shape in set(shapes.values())}
    shown = {each.marks[0] for each in spellings.values() if each and len(each.marks) == 1}
    mark = mark or (shown.pop() if len(shown) == 1 else None)

    def read(cell: str) -> Amount | None:
        if spelling := spellings.get(shapes.get(cell, "")):
            return _amount(texts[cell], spelling, mark, money)
        if _NO_FIGURE.fullmatch(cell):
            return None
        raise bad_cell("amount", cell, "is not a number")

    return read


def _spelling(shape: str, money: Money) -> _Spelling | None:
    parts = _AMOUNT.fullmatch(shape) if len(shape) < 60 else None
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


def _amount(text: str, spelling: _Spelling, mark: DecimalMark | None, money: Money) -> Amount:
    marks = (mark,) if mark and mark in spelling.marks else spelling.marks
    values = {Decimal(text[spelling.number].translate(_PLAIN[each])) for each in marks}
    # Three digits follow the only separator. They are no fraction if the currency has none, nor
    # after a comma unless the currency has that many places.
    if len(values) > 1 and not (money.decimals == 0 or ("," in text and money.decimals < 3)):
        either = " or ".join(f"{value.normalize():f}" for value in sorted(values))
        raise bad_cell("amount", text, f"may be {either}. Set the decimal mark: point or comma")
    units = max(values).scaleb(money.decimals)
    if units > MAX_AMOUNT:
        raise bad_cell("amount", text, f"is over the limit of {money.words(MAX_AMOUNT)}")
    if units != int(units):
        places = f"{money.currency} has {money.decimals} decimal places"
        raise bad_cell("amount", text, f"is finer than a transfer can be: {places}")
    return Amount(spelling.sign * int(units), spelling.currency)
