"""The days that are closed, with the totals that the log records for them."""

from schemas import reports
from schemas.paging import page_of
from schemas.report_queries import ClosedDaysQuery
from service.clock import END_OF_TIME
from service.http.auth import OVERSEERS
from service.http.paging import first_page
from service.http.routing import Call, Routes, page
from service.http.views import View
from service.reconciliation.sweep import closed_days

routes = Routes("Reports")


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
        for record, closed in reversed(closed_days(call.casino.house))
        if first <= closed.day <= last and closed.day < after
    ]
    return page(*first_page(days, call.query["limit"], lambda each: str(each["day"])))
