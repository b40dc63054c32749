"""The hands that are open."""

from flask import Response

from schemas import back_office as schemas
from schemas.paging import dated_page_of
from service.http.auth import OVERSEERS
from service.http.paging import first_page
from service.http.routing import Call, Routes, Scoping
from service.http.views import View
from service.projections.histories import accounts
from service.reports.queries import CSV, freshness, list_answer

routes = Routes("Back office")
_COLUMNS = ("started_at", "moved_at", "player", "number", "table", "stake", "row", "payout")


@routes.add(
    "GET /v1/reports/open-hands",
    scoping=Scoping.BRAND,
    query=schemas.OpenHandsQuery,
    answer=dated_page_of(schemas.OpenHand),
    allow=OVERSEERS,
    also=(CSV,),
)
def list_open_hands(call: Call) -> View | Response:
    """Every open hand, oldest first. `payout` is what its last row would pay."""
    fresh, limit = freshness(call), call.query["limit"]
    started_at, _, player = call.query.get("after", "").partition("~")
    rows = accounts.open_hands(
        call.casino.database, call.selection, (started_at, player) if player else None, limit + 1
    )
    rows, cursor = first_page(rows, limit, lambda row: f"{row.started_at}~{row.player}")
    found = [row._asdict() for row in rows]
    return list_answer(call, "open-hands", _COLUMNS, (found, cursor), fresh)
