"""What every report's query has in common: its period and its filters."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from service.clock import Instant, instant
from service.domain.events.records import Record, decode
from service.domain.ledger.period import Period, date_of
from service.http.routing import Call
from service.log.envelope import CorruptLog
from service.refusals import InvalidValue
from service.store.database.timeline import Window
from service.store.log import Log


class PeriodTooLong(InvalidValue):
    """The answer would have too many rows."""


def zone_of(call: Call) -> str:
    return call.selection.time_zone(call.casino.house.last_known())


def period_of(call: Call, zone: str | None = None) -> Period:
    """The days that are asked for, by default in the time zone of the selected brands."""
    zone = zone or zone_of(call)
    today = date_of(call.casino.clock(), zone)
    return Period.asked(call.query.get("first"), call.query.get("last"), today).in_zone(zone)


def window_of(call: Call) -> Window:
    zone = ZoneInfo(zone_of(call))

    def bound(moment: datetime | None) -> Instant | None:
        return instant(moment.replace(tzinfo=moment.tzinfo or zone)) if moment else None

    start, end = bound(call.query.get("first")), bound(call.query.get("last"))
    return Window(start, end, call.query.get("after"), call.casino.settings.most_searched)


def filters_of(call: Call, *names: str) -> dict[str, str]:
    return {name: call.query[name] for name in names if name in call.query}


def records_at(log: Log, places: Sequence[tuple[int, int]]) -> list[Record]:
    found = log.at(places)
    if None in found:
        raise CorruptLog("An index lists an event that the log lacks. Run `rebuild`.")
    return [decode(raw) for raw in found if raw]
