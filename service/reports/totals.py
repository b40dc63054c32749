"""The report, its series over time, and the days that are closed."""

from flask import Response

from schemas import reports
from schemas.paging import page_of
from schemas.report_queries import ClosedDaysQuery, ReportQuery, SeriesQuery
from service.clock import END_OF_TIME
from service.domain.ledger.period import DAY, INTERVALS
from service.http.auth import OVERSEERS
from service.http.paging import first_page
from service.http.routing import Call, Routes, page
from service.http.views import View
from service.reconciliation.sweep import closed_days
from service.reports.queries import CSV, download, period_of, wants_csv
from service.reports.report import Standing, report, series_csv, series_views

routes = Routes("Reports")


@routes.add(
    "GET /v1/reports/reconciliation",
    allow=OVERSEERS,
    query=ReportQuery,
    answer=reports.Report,
    also=(CSV,),
)
def get_report(call: Call) -> View | Response:
    """Whether the books balance, and the totals of a period. As CSV, by day and table."""
    return _as_csv(call, DAY) if wants_csv(call) else report(call.casino, period_of(call))


@routes.add(
    "GET /v1/reports/totals", allow=OVERSEERS, query=SeriesQuery, answer=reports.Series, also=(CSV,)
)
def get_series(call: Call) -> View | Response:
    """The totals of each hour, day or month of a period, for the house and for each table."""
    period, interval = period_of(call), call.query["interval"]
    if wants_csv(call):
        return _as_csv(call, INTERVALS[interval])
    standing = Standing(call.casino).view(period)
    steps = series_views(call.casino, period, INTERVALS[interval])
    return standing | {"interval": interval, "items": steps}


@routes.add(
    "GET /v1/reports/days",
    allow=OVERSEERS,
    query=ClosedDaysQuery,
    answer=page_of(reports.ClosedDay),
)
def list_closed_days(call: Call) -> View:
    """Closed days with the totals that the log records for them, newest first."""
    first = str(call.query.get("first", ""))
    last, after = (str(call.query.get(name, END_OF_TIME)) for name in ("last", "after"))
    days = [
        {"day": closed.day, "closed_at": record.at, "seq": record.seq, "totals": closed.totals}
        for record, closed in reversed(closed_days(call.casino))
        if first <= closed.day <= last and closed.day < after
    ]
    return page(*first_page(days, call.query["limit"], lambda each: str(each["day"])))


def _as_csv(call: Call, kind: int) -> Response:
    period = period_of(call)
    return download(
        f"totals-{period.first}-to-{period.last}", series_csv(call.casino, period, kind)
    )
