"""Listing breaks, and closing one with a note."""

from schemas import reports
from schemas.paging import page_of
from schemas.report_queries import BreaksQuery
from schemas.requests import ReasonRequest
from service.api.auth import OPS, OVERSEERS
from service.api.routing import Call, Routes, page
from service.api.views import View
from service.app.reports.breaks import close_break, closed_breaks, open_breaks, order
from service.app.reports.report import break_view

routes = Routes("Reports")


@routes.add(
    "GET /v1/reports/breaks", allow=OVERSEERS, query=BreaksQuery, answer=page_of(reports.Break)
)
def list_breaks(call: Call) -> View:
    """Open breaks, or closed ones, newest first."""
    closures, limit = closed_breaks(call.casino), call.query["limit"]
    found = open_breaks(call.casino) if call.query["status"] == "open" else closures
    after = call.query.get("after", "9")
    breaks = sorted((each for each in found if order(each) < after), key=order, reverse=True)
    views = [break_view(each, closures.get(each)) for each in breaks[:limit]]
    return page(views, order(breaks[limit - 1]) if len(breaks) > limit else None)


@routes.add(
    "POST /v1/reports/breaks/{break_id}/close", allow=OPS, body=ReasonRequest, answer=reports.Break
)
def close_break_with_note(call: Call, break_id: str) -> View:
    """Record in the log that a break is explained. This moves no gold."""
    casino = call.casino
    closed, replayed = close_break(
        casino, break_id, call.body["reason"], call.caller.actor, call.key
    )
    if replayed:
        call.headers["Idempotent-Replayed"] = "true"
    return break_view(closed, closed_breaks(casino)[closed])
