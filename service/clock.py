"""Time as the log writes it: UTC to the millisecond, in a form that sorts as text."""

import time
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Annotated
from zoneinfo import ZoneInfo

from msgspec import Meta

Instant = Annotated[str, Meta(pattern=r"(?a)^\d\d\d\d-\d\d-\d\dT\d\d:\d\d:\d\d\.\d\d\dZ\Z")]
Clock = Callable[[], Instant]

END_OF_TIME = "9"  # sorts after the text of every instant and day before the year 9000


def instant(moment: datetime) -> Instant:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def now() -> Instant:
    second, milliseconds = divmod(time.time_ns() // 1_000_000, 1000)
    return f"{_start_of(second)}.{milliseconds:03}Z"


def is_real(at: Instant) -> bool:
    """Whether this time exists. A forged event may have a 13th month."""
    try:
        datetime.fromisoformat(at)
    except ValueError:
        return False
    return True


def later(at: Instant, span: timedelta) -> Instant:
    return instant(datetime.fromisoformat(at) + span)


def unix_time(at: Instant) -> float:
    return datetime.fromisoformat(at).timestamp()


def day_of(at: Instant, zone: str = "UTC") -> str:
    """The date that the clocks of this time zone showed."""
    if zone == "UTC":
        return at[:10]
    return datetime.fromisoformat(at).astimezone(ZoneInfo(zone)).date().isoformat()


def local_day(at: Instant, zone: str) -> str:
    """The local day. A forged time or zone, which the verifier reports, counts as UTC."""
    try:
        return day_of(at, zone)
    except (ValueError, LookupError, OSError, OverflowError):
        return day_of(at)


def midnight(day: date, zone: str = "UTC") -> Instant:
    """The first instant of this day in this time zone, even if its clocks skip 00:00."""
    return instant(datetime(day.year, day.month, day.day, tzinfo=ZoneInfo(zone)))


@lru_cache(1)
def _start_of(second: int) -> str:
    """This second as text. It is cached, since a request reads the clock four times."""
    return instant(datetime.fromtimestamp(second, UTC)).removesuffix(".000Z")
