"""Time as the log writes it: UTC to the millisecond, in a form that sorts as text."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Annotated

from msgspec import Meta

Instant = Annotated[str, Meta(pattern=r"(?a)^\d\d\d\d-\d\d-\d\dT\d\d:\d\d:\d\d\.\d\d\dZ\Z")]
Clock = Callable[[], Instant]


def instant(moment: datetime) -> Instant:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def now() -> Instant:
    return instant(datetime.now(UTC))


def later(at: Instant, span: timedelta) -> Instant:
    return instant(datetime.fromisoformat(at) + span)


def unix_time(at: Instant) -> float:
    return datetime.fromisoformat(at).timestamp()


def day_of(at: Instant) -> str:
    return at[:10]
