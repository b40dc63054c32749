"""The days that are closed, with the totals that the log records for them."""

from msgspec.structs import asdict

from schemas import reports
from schemas.paging import page_of
from schemas.report_queries import ClosedDaysQuery
from service.clock import END_OF_TIME
from service.domain.markets import (
    Market,
    closed_totals,
    home_market,
)
from service.http.auth import OVERSEERS
from service.http.paging import first_page
from service.http.routing import Call, Routes, Scoping, page
from service.http.views import View
from service.reconciliation.sweep import closed_days

routes = Routes("Reports")


@routes.add(
    "GET /v1/reports/days",
    scoping=Scoping.BRAND,
    allow=OVERSEERS,
    query=ClosedDaysQuery,
    answer=page_of(reports.ClosedDay),
)
def list_closed_days(call: Call) -> View:
    """Each market's closed days with the totals that the log records for them, newest first."""
    first = str(call.query.get("first", ""))
    last, after = (str(call.query.get(name, END_OF_TIME)) for name in ("last", "after"))
    closings, house = closed_days(call.casino.house), call.casino.house.current()
    days = {
        _place(closed.day, market, home_market(house)): {
            "day": closed.day,
            "closed_at": record.at,
            "seq": record.seq,
            "totals": totals,
        }
        | asdict(market)
        for record, closed in closings
        if first <= closed.day <= last and call.selection.brand in (None, closed.brand)
        for market, totals in closed_totals(house, closed).items()
        if call.selection.admits(market)
    }
    places = sorted((place for place in days if place < after), reverse=True)
    places, cursor = first_page(places, call.query["limit"], str)
    return page([days[place] for place in places], cursor)


def _place(day: str, market: Market, home: Market) -> str:
    return day if market == home else f"{day}~{market.brand}~{market.currency}"
