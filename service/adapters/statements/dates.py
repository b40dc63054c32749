"""A column of dates, however it is spelled, as UTC days.

`03/04/2026` has two readings. It takes the order that the rest of the column shows, or else the
one that puts the most rows in the period asked for. Failing both, it is refused.
"""

import re
from collections import Counter
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from service.adapters.statements.cells import Cell, Column, unreadable, words_of
from service.domain.ledger.period import Period

DateOrder = Literal["dmy", "mdy", "ymd"]
Readings = dict[DateOrder | None, date]  # None: the spelling leaves no doubt

_PLAUSIBLE = Period(date(2000, 1, 1), date(2199, 12, 31))
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_TIME = re.compile(
    r"(?:T|,? (?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d(?:[.,]\d+)?)?"
    r" ?(?:(?P<half>[AP])\.?M\b\.?)?"
    r" ?(?:[A-Z]{1,4})? ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
    r"(?: ?[(\[]?[A-Z][A-Z/_]+[)\]]?)?"  # the zone's name
    r"(?P<year> \d{4})?$",  # as in Fri Dec 25 09:00:00 UTC 2026
    re.IGNORECASE,
)
_COMPACT = re.compile(r"(2\d{7})(?:[T ]|(?=\d{6}$))(\d.*)")  # 20261225T0900Z, 20261225090000
_FILLER = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|(?<=sep)t\b", re.I
)
_MONTH_NAMES = {
    "jan": "januar janner janvier janv enero ene gennaio gen janeiro januari",
    "feb": "februar fevrier fevr fev febrero febbraio fevereiro februari",
    "mar": "marz mrz mars marzo marco maart mrt",
    "apr": "avril avr abril abr aprile",
    "may": "mai mayo maggio mag maio mei maj",
    "jun": "juni juin junio giugno giu junho",
    "jul": "juli juillet juil julio luglio lug julho",
    "aug": "aout agosto ago augustus augusti",
    "sep": "septembre septiembre settembre set setembro",
    "oct": "oktober okt octobre octubre ottobre ott outubro out",
    "nov": "novembre noviembre novembro",
    "dec": "dezember dez decembre diciembre dic dicembre dezembro",
}
_MONTHS = {name: month for month, names in _MONTH_NAMES.items() for name in names.split()}
_PLAIN = (
    "%Y %m %d",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%Y %b %d",
    "%d %b %y",
    "%b %d %y",
)
_ORDERED: dict[DateOrder, tuple[str, ...]] = {
    "dmy": ("%d %m %Y", "%d %m %y"),
    "mdy": ("%m %d %Y", "%m %d %y"),
    "ymd": ("%y %m %d",),
}
# Dots are written day first everywhere, and a short year comes first only before a hyphen.
_ORDERS: dict[str, tuple[DateOrder, ...]] = {".": ("dmy",), "-": ("dmy", "mdy", "ymd")}


def dates(column: Column, order: DateOrder | None, period: Period | None) -> list[date]:
    rows, uses = column.distinct(), Counter(column.cells)
    days: dict[Cell, date] = {}
    ordered: dict[Cell, Readings] = {}
    for cell, row in rows.items():
        if None in (found := _readings(row, cell, order)):
            days[cell] = found[None]
        else:
            ordered[cell] = found
    orders = [o for o in _ORDERED if all(o in found for found in ordered.values())]
    if period and len(orders) > 1:
        near = period.widened(1)
        within = {
            o: sum(uses[c] for c, found in ordered.items() if found[o] in near) for o in orders
        }
        orders = [o for o in orders if within[o] == max(within.values())]
    for cell, found in ordered.items():
        days[cell], *others = possible = sorted({found[o] for o in orders} or set(found.values()))
        if others:
            either = " or ".join(f"{day.day} {day:%B %Y}" for day in possible)
            cause = f"may be {either}. Set the date order: dmy or mdy"
            raise unreadable(rows[cell], "date", cell, cause)
    return [days[cell] for cell in column.cells]


def possible_days(cell: Cell, order: DateOrder | None = None) -> Readings:
    """The day under each order of day and month that gives one. Empty if the cell is not a date."""
    text = " ".join(str(cell).split())
    try:
        return _parse(text, order) if len(text) < 60 else {}
    except (ValueError, OverflowError, OSError):
        return {}


def _readings(row: int, cell: Cell, order: DateOrder | None) -> Readings:
    if found := possible_days(cell, order):
        return found
    written = f" in the order {order}" if order else ""
    raise unreadable(row, "date", cell, f"is not a date{written}. Write it like 2026-12-25")


def _parse(text: str, order: DateOrder | None) -> Readings:
    if compact := _COMPACT.fullmatch(text):
        moment = datetime.fromisoformat("T".join(compact.groups()))
        found: Readings = {None: (moment - (moment.utcoffset() or timedelta())).date()}
    elif re.fullmatch(r"\d+([.,]\d+)?", text):
        found = {None: _from_number(Decimal(text.replace(",", ".")))}
    elif time := _TIME.search(text):
        days, shift = _days(text[: time.start()] + (time["year"] or ""), order), _days_to_utc(time)
        found = {o: day + shift for o, day in days.items()}
    else:
        found = _days(text, order)
    return {o: day for o, day in found.items() if day in _PLAUSIBLE}


def _from_number(number: Decimal) -> date:
    """A spreadsheet's count of days, 20261225, or Unix time in seconds or milliseconds."""
    if number < 10**6:
        return _SPREADSHEET_EPOCH + timedelta(int(number))
    if number < 10**8:
        return date.fromisoformat(str(number))
    return datetime.fromtimestamp(int(number if number < 10**11 else number / 1000), UTC).date()


def _days_to_utc(time: re.Match[str]) -> timedelta:
    """A time with no offset keeps its day: matching allows for a day's difference."""
    if not time["sign"]:
        return timedelta()
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + (12 if time["half"].upper() == "P" else 0)
    offset = int(f"{time['sign']}1") * (int(time["hours"]) * 60 + int(time["minutes"] or 0))
    return timedelta((hour * 60 + int(time["minute"]) - offset) // (24 * 60))


@lru_cache(maxsize=4096)
def _days(text: str, order: DateOrder | None) -> Readings:
    parts = re.findall(r"\d+|[^\W\d]+", " ".join(words_of(_FILLER.sub("", text))))
    words = " ".join(_MONTHS.get(part, part) for part in parts if part not in ("de", "er"))
    if day := _first_fit(words, _PLAIN):
        return {None: day}
    separator = text.lstrip("0123456789")[:1]
    orders = (order,) if order else _ORDERS.get(separator, ("dmy", "mdy"))
    return {o: day for o in orders if (day := _first_fit(words, _ORDERED[o]))}


def _first_fit(words: str, formats: tuple[str, ...]) -> date | None:
    for form in formats:
        with suppress(ValueError):
            return datetime.strptime(words, form).replace(tzinfo=UTC).date()
    return None
