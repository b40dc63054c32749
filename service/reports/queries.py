"""What every report's query has in common: its period, its filters, and the choice of CSV."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from flask import Response

from service.clock import Instant, instant
from service.domain.events.records import Record, decode
from service.domain.ledger.period import Period, date_of
from service.http.routing import Call, page
from service.http.views import View
from service.log.envelope import CorruptLog
from service.projections.lag import PATIENCE_SECONDS, lag_of
from service.refusals import InvalidValue
from service.store.database import positions
from service.store.database.timeline import Page, Window
from service.store.files.sheets import write_csv
from service.store.log import Log

CSV = "text/csv"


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

    query = call.query
    return Window(bound(query.get("first")), bound(query.get("last")), query.get("after"))


def filters_of(call: Call, *names: str) -> dict[str, str]:
    return {name: call.query[name] for name in names if name in call.query}


def freshness(call: Call) -> View:
    """How far the `histories` projection has come. Call it before reading the rows it describes."""
    lag = lag_of(call.casino.log, positions.NAME, call.casino.clock())
    return {"as_of": lag.as_of, "lag": lag.events, "behind": lag.seconds > PATIENCE_SECONDS}


def list_answer(
    call: Call,
    name: str,
    columns: Sequence[str],
    found: Page[View],
    about: View,
    later: Sequence[str] = (),
) -> View | Response:
    """A page and the fields of `about`, as JSON or CSV.

    Each CSV row repeats `as_of`, so that a saved file still says how fresh it was. Programs may
    pick a column by its place, so those that a list gains go in `later`.
    """
    rows, cursor = found
    if not wants_csv(call):
        return page(rows, cursor) | about
    if cursor:
        call.headers["Next-Cursor"] = cursor
    return csv_answer(name, (*columns, "as_of", *later), (about | row for row in rows))


def wants_csv(call: Call) -> bool:
    return call.query.get("format") == "csv"


def csv_answer(name: str, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> Response:
    """Each row must name its market."""
    return download(name, write_csv((*columns, "brand"), rows))


def download(name: str, file: bytes) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(file, headers=headers, mimetype=CSV)


def records_at(log: Log, places: Sequence[tuple[int, int]]) -> list[Record]:
    found = log.at(places)
    if None in found:
        raise CorruptLog("An index lists an event that the log lacks. Run `rebuild`.")
    return [decode(raw) for raw in found if raw]
