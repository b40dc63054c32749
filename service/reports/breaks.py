"""Listing breaks, and closing one with a note."""

from msgspec.structs import asdict

from schemas import reports
from schemas.paging import page_of
from schemas.report_queries import BreaksQuery
from schemas.requests import ReasonRequest
from service.clock import END_OF_TIME
from service.domain.house.state import House
from service.domain.markets import (
    home_market,
)
from service.http.auth import OPS, OVERSEERS
from service.http.errors import REPLAYED
from service.http.paging import first_page
from service.http.routing import Call, Routes, Scoping, page
from service.http.views import View
from service.reconciliation.breaks import Tracked

routes = Routes("Reports")


@routes.add(
    "GET /v1/reports/breaks",
    scoping=Scoping.BRAND,
    allow=OVERSEERS,
    query=BreaksQuery,
    answer=page_of(reports.Break),
)
def list_breaks(call: Call) -> View:
    """Open breaks, or closed ones, newest first."""
    after, player = call.query.get("after", END_OF_TIME), call.query.get("player")
    listed = (
        call.casino.breaks.open if call.query["status"] == "open" else call.casino.breaks.closed
    )
    breaks = [
        each
        for each in listed()
        if each.order < after and each.is_in(call.selection) and player in (None, each.found.player)
    ]
    breaks, cursor = first_page(breaks, call.query["limit"], lambda each: each.order)
    return page([break_view(each, call.casino.house.last_known()) for each in breaks], cursor)


@routes.add(
    "POST /v1/reports/breaks/{break_id}/close", allow=OPS, body=ReasonRequest, answer=reports.Break
)
def close_break_with_note(call: Call, break_id: str) -> View:
    """Record in the log that a break is explained. This moves no gold.

    A balance, ledger or total that still differs stays open, and is marked `acknowledged`.
    """
    reason, actor = call.body["reason"], call.caller.actor
    closed, replayed = call.casino.breaks.close(break_id, reason, actor, call.key)
    if replayed:
        call.headers |= REPLAYED
    return break_view(closed, call.casino.house.last_known())


def break_view(tracked: Tracked, house: House) -> View:
    """A break of the whole store has no brand, and is told in the store's currency."""
    found = asdict(tracked.found)
    del found["market"]
    market = (
        asdict(tracked.market) if tracked.market else asdict(home_market(house)) | {"brand": None}
    )
    return (
        found
        | market
        | {
            "status": "closed" if tracked.closed else "open",
            "acknowledged": tracked.acknowledged,
            "closed": tracked.closed,
        }
    )
