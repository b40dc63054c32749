"""The totals of each hour, day or month of a period."""

from datetime import datetime
from typing import Any

from flask import Response

from schemas import reports
from schemas.report_queries import SeriesQuery
from service.domain.ledger.figures import Summary, with_return
from service.domain.ledger.period import DAY, HOUR, INTERVALS, MONTH, Period, start_of
from service.domain.money import Money
from service.http.auth import OVERSEERS
from service.http.routing import Call, Routes
from service.http.views import View
from service.projections.ledger.periods import series
from service.reports.queries import CSV, PeriodTooLong, download, period_of, wants_csv
from service.reports.standing import Standing
from service.store.database.connection import Database
from service.store.files.sheets import TOTALS_COLUMNS, WALLET_COLUMNS, write_csv

routes = Routes("Reports")
MAX_SERIES_DAYS = {HOUR: 93, DAY: 3660, MONTH: 36_600}


@routes.add(
    "GET /v1/reports/totals", allow=OVERSEERS, query=SeriesQuery, answer=reports.Series, also=(CSV,)
)
def get_series(call: Call) -> View | Response:
    """The totals of each hour, day or month of a period, for the house and for each table."""
    period, interval = period_of(call), call.query["interval"]
    if wants_csv(call):
        return series_download(call, INTERVALS[interval])
    standing = Standing(call.casino).view(period)
    steps = _steps(call.casino.database, period, INTERVALS[interval])
    return standing | {"interval": interval, "items": steps}


def series_download(call: Call, kind: int) -> Response:
    casino, period = call.casino, period_of(call)
    file = series_csv(casino.database, casino.house.current().money, Standing(casino), period, kind)
    return download(f"totals-{period.first}-to-{period.last}", file)


def _steps(database: Database, period: Period, kind: int) -> list[dict[str, Any]]:
    if (period.last - period.first).days >= (most := MAX_SERIES_DAYS[kind]):
        raise PeriodTooLong(f"At this interval a series may span {most} days. Ask for fewer.")
    return [_step_view(span, figures) for span, figures in series(database, period, kind)]


def series_csv(
    database: Database, money: Money, standing: Standing, period: Period, kind: int
) -> bytes:
    """Each step has a row for the whole house, and then one for each table.

    Every row says how far it can be trusted, so that a saved file still shows that.
    """
    about, rows = standing.view(period), []
    for step in _steps(database, period, kind):
        start = datetime.fromisoformat(step["start"])
        when = about | {"date": start.date(), "hour": start.hour}
        rows += [when | row for row in (step | {"table": "(all)"}, *step["tables"])]
    columns = ("date", "hour") if kind == HOUR else ("date",)
    return write_csv((*columns, *TOTALS_COLUMNS, "status", "as_of", *WALLET_COLUMNS), rows, money)


def _step_view(span: str, figures: Summary) -> dict[str, Any]:
    tables = [{"table": table, **with_return(play)} for table, play in figures.tables().items()]
    return {"start": start_of(span), **with_return(figures.totals()), "tables": tables}
