"""Finding the currency that a statement names, and whether it is the store's."""

import re
import unicodedata
from functools import cache
from itertools import pairwise

from service.domain.money import Money
from service.statements.reading.cells import words_of
from service.statements.reading.layouts import subjects_of, usual

_CODE = re.compile("[A-Z]{3}|USD[TC]")
_WORD = re.compile(r"[^\s,;:/()\[\]]+")


def is_currency(written: str) -> bool:
    """Whether this is a sign or a code. ALL and TOP are codes, but All and Top are words."""
    unit = _plain(written)
    return unit in usual("signs") or (unit in _codes().values() and not written.istitle())


def could_be_currency(written: str, money: Money) -> bool:
    unit = _plain(written)
    return unit in (*usual("signs"), _plain(money.currency)) or bool(_CODE.fullmatch(unit))


def unit_in(name: str) -> str:
    """The currency in a column's name, as in `Amount (Usd)` or `Betrag in €`, but not `Top Up`."""
    spaced = unicodedata.normalize("NFKC", name).replace("_", " ")
    words = _WORD.findall(re.sub(r"(?i)\bfrom \S+", "", spaced))
    units = (word.upper() for word in words[1:] if word not in ("All", "Top"))
    return next(filter(is_currency, units), "")


def unit_in_titles(titles: list[list[str]]) -> str:
    """The currency in a title such as `Account currency: USD`, but not `Card currency: USD`."""
    labels = tuple(name for name in usual("names")["currency"] if len(name) > 3)
    for cells in titles:
        phrases = [each.split() for each in re.split(r"[:;,|=()]", ";".join(cells)) if each.strip()]
        for before, (*words, unit) in pairwise([[], *phrases]):
            label = words_of(" ".join(words or before))
            labelled = any(word.endswith(labels) for word in label)
            if labelled and is_currency(unit) and not subjects_of("".join(label[-2:])):
                return unit
    return ""


def foreign(written: str, money: Money) -> str | None:
    """The currency's code or sign, or None if it may be the store's or nothing is written."""
    signs, unit, own = usual("signs"), _plain(written), _plain(money.currency)
    unit = _codes().get(unit.lstrip("0"), unit)
    theirs, ours = signs.get(unit, [unit]), signs.get(own, [own])
    invented = unit in signs and not _CODE.fullmatch(ours[0])  # gold has no sign of its own
    if not unit or invented or set(theirs) & set(ours):
        return None
    return theirs[0] if len(theirs) == 1 else unit


@cache
def _codes() -> dict[str, str]:
    """ISO 4217's codes, by their numbers."""
    from iso4217 import Currency

    return {str(currency.number): currency.code for currency in Currency}


def _plain(written: str) -> str:
    return unicodedata.normalize("NFKC", written).upper().strip(". ")
