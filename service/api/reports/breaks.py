"""Listing breaks, and closing one with a note."""

from schemas import reports
from schemas.paging import page_of
from schemas.report_queries import BreaksQuery
from schemas.requests import ReasonRequest
from service.api.auth import OPS, OVERSEERS
from service.api.routing import Call, Routes, page
from service.api.views import View
from service.app.reports.breaks import close_break, closed_breaks, open_breaks
from service.app.reports.report import break_view

routes = Routes("Reports")


@routes.add(
    "GET /v1/reports/breaks", allow=OVERSEERS, query=BreaksQuery, answer=page_of(reports.Break)
)
def list_breaks(call: Call) -> View:
    """Open breaks, or closed ones, newest first."""
    query, limit = call.query, call.query["limit"]
    breaks = [
        each
        for each in (open_breaks if query["status"] == "open" else closed_breaks)(call.casino)
        if each.order < query.get("after", "9") and query.get("player") in (None, each.found.player)
    ]
    following = breaks[limit - 1].order if len(breaks) > limit else None
    return page([break_view(each) for each in breaks[:limit]], following)


@routes.add(
    "POST /v1/reports/breaks/{break_id}/close", allow=OPS, body=ReasonRequest, answer=reports.Break
)
def close_break_with_note(call: Call, break_id: str) -> View:
    """Record in the log that a break is explained. This moves no gold.

    A balance, ledger or total that still differs stays open, and is marked `acknowledged`.
    """
    casino = call.casino
    closed, replayed = close_break(
        casino, break_id, call.body["reason"], call.caller.actor, call.key
    )
    if replayed:
        call.headers["Idempotent-Replayed"] = "true"
    return break_view(closed)
