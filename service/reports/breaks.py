"""Listing breaks, and closing one with a note."""

from datetime import date
from functools import partial
from math import inf
from typing import Literal

from schemas.report_queries import BreaksQuery
from schemas.requests import ReasonRequest
from service.clock import END_OF_TIME, Instant, is_real, unix_time
from service.domain.house.state import House
from service.http.auth import OPS
from service.http.routing import REPLAYED, Call, Scoping
from service.reconciliation.breaks import Closure, Tracked
from service.reports.lists import Reports
from service.views.shapes import InAnyMarket, Page, first_page, shaped

routes = Reports("Reports")


class BreakView(InAnyMarket):
    id: str
    kind: str
    amount: int
    player: str | None
    hand: int | None
    day: date | None
    detail: str
    found_at: Instant
    status: Literal["open", "closed"]
    acknowledged: Closure | None
    closed: Closure | None


@routes.add("GET /v1/reports/breaks", query=BreaksQuery)
def list_breaks(call: Call) -> Page[BreakView]:
    """Open breaks, or closed ones, newest first."""
    after, player = call.query.get("after", END_OF_TIME), call.query.get("player")
    breaks, limit = call.casino.breaks, call.query["limit"]
    if call.query["status"] == "open":
        # Read the cursor's own millisecond too, and one beyond the page.
        until = unix_time(at) + 0.0005 if is_real(at := after.partition("Z")[0] + "Z") else inf
        owed, _ = breaks.wallet.find(call.selection, None if player else limit + 2, until)
        listed = breaks.open(owed)
    else:
        listed = breaks.closed()
    found = (
        each
        for each in listed
        if each.order < after and each.is_in(call.selection) and player in (None, each.found.player)
    )
    view = partial(break_view, house=call.casino.house.last_known())
    return first_page(found, limit, lambda each: each.order, view)


@routes.add(
    "POST /v1/reports/breaks/{break_id}/close", allow=OPS, scoping=Scoping.STORE, body=ReasonRequest
)
def close_break_with_note(call: Call, break_id: str) -> BreakView:
    """Record in the log that a break is explained. This moves no gold.

    A balance, ledger or total that still differs stays open, and is marked `acknowledged`.
    """
    reason, actor = call.body["reason"], call.caller.actor
    closed, replayed = call.casino.breaks.close(break_id, reason, actor, call.key)
    if replayed:
        call.headers |= REPLAYED
    return break_view(closed, call.casino.house.last_known())


def break_view(tracked: Tracked, house: House) -> BreakView:
    """A break as the API shows it. One of the whole store has its currency, and no brand."""
    status, no_brand = "closed" if tracked.closed else "open", {"brand": None}
    market = tracked.market or no_brand | vars(house.money)
    return shaped(BreakView, tracked.found, tracked, market, status=status)
