"""A column of dates, however it is spelled, as the days of one time zone.

`03/04/2026` has two readings. It takes the order that the rest of the column shows, or else the
one that puts the most rows in the period asked for. Failing both, it is refused.
"""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

from service.domain.brands import UTC
from service.domain.ledger.period import Period
from service.statements.reading.cells import Column, distinct, unreadable, words_of
from service.statements.reading.layouts import DateOrder

Readings = dict[DateOrder, date]  # the day under each order that gives one

_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
_LANGUAGES = ("en", "en_GB", "de", "de_AT", "fr", "es", "it", "pt", "nl", "pl", "sv")
_PLAUSIBLE = Period(date(2000, 1, 1), date(2199, 12, 31))
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_ISO_WITHOUT_OFFSET = re.compile(r"\d{4}-\d\d-\d\d[ T][\d:.]+")
_NUMBER = re.compile(r"(\d+)(?:[.,]\d+)?")
# A time matters only if it has an offset. Without one it keeps its day: matching allows for that.
_TIME = re.compile(
    r"(?:T|,? +(?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d(?:[.,]\d+)?)?"
    r" ?(?:(?P<half>[AP])\.?M\b\.?)?"
    r" ?(?:[A-Z]{1,4})? ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
    r"(?: ?[(\[]?[A-Z][A-Z/_]+[)\]]?)?"  # the zone's name
    r"(?P<year> \d{4})?$",  # as in Fri Dec 25 09:00:00 UTC 2026
    re.IGNORECASE,
)
_FILLER = re.compile(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th|er)\b|\bde\b")


def dates(
    column: Column, order: DateOrder | None, period: Period | None, zone: str = UTC
) -> dict[int, date]:
    """The day of each row."""
    column = {row: c[:10] if _ISO_WITHOUT_OFFSET.fullmatch(c) else c for row, c in column.items()}
    readings = {cell: possible_days(cell, order, zone) for cell in distinct(column)}
    orders = [each for each in _ORDERS if all(each in found for found in readings.values())]
    if period and len(orders) > 1:
        near = period.widened(1)
        within = {o: sum(readings[cell][o] in near for cell in column.values()) for o in orders}
        orders = [each for each in orders if within[each] == max(within.values())]
    days = {}
    for cell, found in readings.items():
        possible = {found[each] for each in orders or found}
        if len(possible) != 1:
            raise unreadable(column, "date", cell, _doubt(possible, order))
        days[cell] = possible.pop()
    return {row: days[cell] for row, cell in column.items()}


def possible_days(cell: str, order: DateOrder | None = None, zone: str = UTC) -> Readings:
    """The cell's day under each order of day and month. It is empty if the cell is not a date."""
    cell = " ".join(cell.split())
    with suppress(ValueError, OverflowError, OSError):
        if number := _NUMBER.fullmatch(cell):
            return _certain(_from_number(number[1], zone))
        with suppress(ValueError):
            moment = datetime.fromisoformat(cell)
            return _certain((moment.astimezone(ZoneInfo(zone)) if moment.tzinfo else moment).date())
        if not (time := _TIME.search(cell[:80])):
            return _days(cell, order)
        days = _days(cell[: time.start()] + (time["year"] or ""), order)
        return {order: _day_in(zone, day, time) for order, day in days.items()}
    return {}


def _doubt(possible: set[date], order: DateOrder | None) -> str:
    if not possible:
        return f"is not a date{f' in the order {order}' if order else ''}. Write it like 2026-12-25"
    either = " or ".join(f"{day.day} {day:%B %Y}" for day in sorted(possible))
    return f"may be {either}. Set the date order: dmy or mdy"


@lru_cache(maxsize=4096)
def _certain(day: date) -> Readings:
    return dict.fromkeys(_ORDERS, day) if day in _PLAUSIBLE else {}


def _from_number(digits: str, zone: str) -> date:
    """A spreadsheet's count of days, 20261225 with or without a time, or Unix time in s or ms."""
    if len(digits) < 7:
        return _SPREADSHEET_EPOCH + timedelta(int(digits))
    if len(digits) in (8, 14):
        return date.fromisoformat(digits[:8])
    return datetime.fromtimestamp(int(digits[:10]), ZoneInfo(zone)).date()


def _day_in(zone: str, day: date, time: re.Match[str]) -> date:
    if not time["sign"]:
        return day
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + (12 if time["half"].upper() == "P" else 0)
    offset = int(f"{time['sign']}1") * (int(time["hours"]) * 60 + int(time["minutes"] or 0))
    start = datetime(day.year, day.month, day.day, tzinfo=timezone(timedelta(minutes=offset)))
    moment = start + timedelta(hours=hour, minutes=int(time["minute"]))
    return moment.astimezone(ZoneInfo(zone)).date()


@lru_cache(maxsize=4096)
def _days(text: str, order: DateOrder | None) -> Readings:
    parts = re.findall(r"\d+|[^\W\d]+", " ".join(words_of(_FILLER.sub("", text))))
    if len(parts) != 3:
        return {}
    if len(parts[0]) == 4 and parts[0].isdigit():
        return _certain(_date(parts, "ymd"))
    if not (parts[0] + parts[1]).isdigit():
        return _certain(_date(parts, "dmy" if parts[0].isdigit() else "mdy"))
    # Dots are written day first everywhere, and a short year comes first only before a hyphen.
    likely = _ORDERS[:1] if "." in text else _ORDERS if "-" in text else _ORDERS[:2]
    found = {}
    for each in [order] if order else likely:
        with suppress(ValueError):
            found[each] = _date(parts, each)
    return {each: day for each, day in found.items() if day in _PLAUSIBLE}


def _date(parts: list[str], order: DateOrder) -> date:
    day, month, year = (parts[order.index(letter)] for letter in "dmy")
    number = int(month) if month.isdigit() else _months().get(month, 0)
    return date(int(year) + (2000 if len(year) == 2 else 0), number, int(day))


@cache
def _months() -> dict[str, int]:
    from babel import Locale  # slow to import, and most statements name no month

    return {
        "".join(words_of(name)): number
        for language in _LANGUAGES
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in Locale.parse(language).months[context][width].items()
    }
