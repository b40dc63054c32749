"""A column of dates, however it is spelled, as the days of one time zone.

`03/04/2026` has two readings. It takes the order that the rest of the column shows, or else the
one that puts the most rows in the period asked for. Failing both, it is refused.
"""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from functools import cache, lru_cache, partial
from zoneinfo import ZoneInfo

from service.domain.brands import UTC
from service.domain.ledger.period import Period
from service.statements.reading.cells import Table, bad_cell, words_of
from service.statements.reading.layouts import DateOrder

Readings = frozenset[tuple[DateOrder, date]]  # the day under each order that gives one

_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
_LANGUAGES = ("en", "en_GB", "de", "de_AT", "fr", "es", "it", "pt", "nl", "pl", "sv")
_PLAUSIBLE = Period(date(2000, 1, 1), date(2199, 12, 31))
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_NUMBER = re.compile(r"([1-9]\d*)(?:[.,]\d+)?")  # a count has no leading 0, unlike 04032026
_ISO_DAY = re.compile(r"(2\d{7}|\d{4}-?W\d\d-?\d)(?:\d{4}|\d{6})?(?:[.,]\d+)?")
_SECONDS = re.compile(r":(?<=:\d\d:)\d\d(?:[.,]\d+)?")
_TIME = re.compile(
    # A time needs no colon where ISO 8601 has none: after a T, or after a date with no separator.
    r"(?:(?<=\d)T|(?<=\d{8})\s+|[T_\s](?=\d\d?:))(?P<hour>\d\d?):?(?P<minute>\d\d)?[\d:.,]*"
    r"\s?(?:(?P<half>[AP])\.?M\b\.?)?"
    r"\s?(?P<zone>[A-Z]{1,4})?\s?(?:(?P<sign>[-+])(?P<hours>\d\d??):?(?P<minutes>\d\d)?)?"
    r"(?:\s?[(\[]?[A-Z][A-Z/_]+[)\]]?)?"  # the zone's name
    r"(?P<year>\s\d{4})?$",  # as in Fri Dec 25 09:00:00 UTC 2026
    re.IGNORECASE,
)
_FILLER = re.compile(
    r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th|er)\b|\b(de|at)\b"
)


def dates(table: Table, order: DateOrder | None, period: Period | None, zone: str) -> list[date]:
    """The day of each row."""
    cells = map(partial(_SECONDS.sub, ""), table["date"])  # so that many rows read alike
    readings = table.read(partial(_date_cell, order, zone), cells)
    found = [dict(each) for each in set(readings)]
    orders = [each for each in _ORDERS if all(each in days for days in found)]
    if period and any(len(set(days.values())) > 1 for days in found):
        near = period.widened(1)
        within = [each for days in readings for each, day in days if day in near]
        most = max(map(within.count, orders), default=0)
        orders = [each for each in orders if within.count(each) == most]

    def day_of(days: Readings) -> date:
        possible = sorted({day for each, day in days if each in orders or not orders})
        if len(possible) > 1:
            either = " or ".join(f"{day.day} {day:%B %Y}" for day in possible)
            cell = table["date"][readings.index(days)]
            raise bad_cell("date", cell, f"may be {either}. Set the date order: dmy or mdy")
        return possible[0]

    return table.read(day_of, readings)


def possible_days(cell: str, order: DateOrder | None = None, zone: str = UTC) -> Readings:
    """The cell's day under each order of day and month. It is empty if the cell is not a date."""
    with suppress(ValueError, OverflowError, OSError):
        clock = _TIME.search(cell)
        text = cell[: clock.start()] + (clock["year"] or "") if clock else cell
        days = _days(_spelled_out(text, zone), order)
        if not (clock and (clock["sign"] or clock["zone"] in ("Z", "z"))):
            return days  # a time with no offset keeps its day: matching allows for that
        ours = ZoneInfo(zone)
        return frozenset((o, _moment(day, clock).astimezone(ours).date()) for o, day in days)
    return frozenset()


def _moment(day: date, clock: re.Match[str]) -> datetime:
    parts = (int(clock[part] or 0) for part in ("hour", "minute", "hours", "minutes"))
    hour, minute, hours, minutes = parts
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"].upper() == "P" else 0)
    if (hour, minute) == (24, 0):  # as ISO 8601 writes the end of a day
        day, hour = day + timedelta(1), 0
    offset = timedelta(hours=hours, minutes=minutes)
    zone = timezone(-offset if clock["sign"] == "-" else offset)
    return datetime.combine(day, time(hour, minute), zone)


def _date_cell(order: DateOrder | None, zone: str, cell: str) -> Readings:
    if days := possible_days(cell, order, zone):
        return days
    in_order = f" in the order {order}" if order else ""
    raise bad_cell("date", cell, f"is not a date{in_order}. Write it like 2026-12-25")


@lru_cache(maxsize=4096)
def _days(text: str, order: DateOrder | None) -> Readings:
    parts = re.findall(r"\d+|[^\W\d]+", " ".join(words_of(_FILLER.sub("", text))))
    if len(parts) != 3:
        return frozenset()
    # Dots are written day first everywhere, and a short year comes first only before a hyphen.
    dotted, hyphened = re.match(r"\D*\d+\.", text), re.match(r"\d+-", text)
    likely = _ORDERS[:1] if dotted else _ORDERS if hyphened else _ORDERS[:2]
    shown, found = _order_shown(parts), set()
    for each in _ORDERS if shown else [order] if order else likely:
        day, month, year = (parts[(shown or each).index(letter)] for letter in "dmy")
        with suppress(ValueError):
            number = int(month) if month.isdigit() else _months().get(month, 0)
            found.add((each, date(int(year) + 2000 * (len(year) == 2), number, int(day))))
    return frozenset((each, day) for each, day in found if day in _PLAUSIBLE)


def _order_shown(parts: list[str]) -> DateOrder | None:
    """The order that a date shows by itself, with a month's name or a leading four-digit year."""
    if not parts[0].isdigit():
        return "mdy"
    return "ymd" if len(parts[0]) == 4 else None if parts[1].isdigit() else "dmy"


def _spelled_out(text: str, zone: str) -> str:
    """Spell out 20261225, 20261225101500, 2026-W52-5, a spreadsheet's day, or Unix time."""
    if iso := _ISO_DAY.fullmatch(text):
        return str(date.fromisoformat(iso[1]))
    if not (number := _NUMBER.fullmatch(text)):
        return text
    if (count := int(number[1])) < 10**6:
        return str(_SPREADSHEET_EPOCH + timedelta(count))
    while count >= 10**11:  # of milliseconds, or finer
        count //= 1000
    return str(datetime.fromtimestamp(count, ZoneInfo(zone)).date())


@cache
def _months() -> dict[str, int]:
    from babel import Locale  # slow to import, and most statements name no month

    return {"mrz": 3} | {  # as a German spreadsheet shortens März
        "".join(words_of(name)): number
        for language in _LANGUAGES
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in Locale.parse(language).months[context][width].items()
    }
