"""The hands that are open."""

from functools import partial

from schemas.report_queries import OpenHandsQuery
from service.clock import Instant
from service.http.routing import Call
from service.projections.histories import accounts
from service.reports.lists import Reports
from service.views.shapes import InMarket, Page, first_page, shaped

routes = Reports("Back office")


class OpenHand(InMarket):
    started_at: Instant
    moved_at: Instant
    player: str
    number: int
    table: str
    stake: int
    row: int
    payout: int


@routes.add_list("GET /v1/reports/open-hands", query=OpenHandsQuery)
def list_open_hands(call: Call) -> Page[OpenHand]:
    """Every open hand, oldest first. `payout` is what its last row would pay."""
    started_at, _, player = call.query.get("after", "").partition("~")
    after, limit = (started_at, player) if player else None, call.query["limit"]
    rows = accounts.open_hands(call.casino.database, call.selection, after, limit + 1)
    view = partial(shaped, OpenHand)
    return first_page(rows, limit, lambda row: f"{row.started_at}~{row.player}", view)
