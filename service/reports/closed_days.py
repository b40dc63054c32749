"""The days that are closed, with the totals that the log records for them."""

from datetime import date

from schemas.report_queries import ClosedDaysQuery
from service.clock import END_OF_TIME, Instant
from service.domain.markets import Market, closed_totals, home_market
from service.http.routing import Call
from service.reconciliation.sweep import closed_days
from service.reports.lists import Reports
from service.views.shapes import InMarket, Page, first_page, shaped

routes = Reports("Reports")


class ClosedDay(InMarket):
    day: date
    closed_at: Instant
    seq: int
    totals: dict[str, int]


@routes.add("GET /v1/reports/days", query=ClosedDaysQuery)
def list_closed_days(call: Call) -> Page[ClosedDay]:
    """Each market's closed days with the totals that the log records for them, newest first."""
    first = str(call.query.get("first", ""))
    last, after = (str(call.query.get(name, END_OF_TIME)) for name in ("last", "after"))
    closings, house = closed_days(call.casino.house), call.casino.house.current()
    days = {
        _place(closed.day, market, home_market(house)): shaped(
            ClosedDay, market, day=closed.day, closed_at=record.at, seq=record.seq, totals=totals
        )
        for record, closed in closings
        if first <= closed.day <= last and call.selection.brand in (None, closed.brand)
        for market, totals in closed_totals(house, closed).items()
        if call.selection.admits(market)
    }
    places = sorted((place for place in days if place < after), reverse=True)
    return first_page(places, call.query["limit"], str, days.__getitem__)


def _place(day: str, market: Market, home: Market) -> str:
    return day if market == home else f"{day}~{market.brand}~{market.currency}"
