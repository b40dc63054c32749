"""The reconciliation report, as the API and the command line both give it."""

from typing import Any

from flask import Response
from msgspec.structs import asdict

from schemas import reports
from schemas.report_queries import ReportQuery
from service.domain.game.tables import Table
from service.domain.house.state import House
from service.domain.ledger.figures import Summary, combined, with_return
from service.domain.ledger.period import DAY, Period
from service.domain.markets import (
    Market,
    Selection,
    shared_money,
)
from service.http.auth import OVERSEERS
from service.http.routing import Call, Routes, Scoping
from service.http.views import View
from service.projections.histories.accounts import exposure
from service.projections.ledger.periods import largest_wins, summaries
from service.projections.ledger.projection import Ledger
from service.projections.luck import LuckMonitor, luck_report
from service.projections.tree import Tree
from service.projections.verifier.projection import Verifier
from service.reconciliation.standing import Standing
from service.reports.breaks import break_view
from service.reports.queries import CSV, period_of, wants_csv
from service.reports.totals import series_download
from service.store.database.connection import Database

routes = Routes("Reports")
BREAKS_SHOWN = 100
_NO_SUMS: View = dict.fromkeys(["currency", "decimals", "totals", "exposure"]) | {
    "tables": [],
    "largest_wins": [],
}
# These four come first, in this order, since a program may pick one by its place.
_FIRST_READERS = (Ledger.name, Verifier.name, Tree.name, LuckMonitor.name)


@routes.add(
    "GET /v1/reports/reconciliation",
    scoping=Scoping.BRAND,
    allow=OVERSEERS,
    query=ReportQuery,
    answer=reports.Report,
    also=(CSV,),
)
def get_report(call: Call) -> View | Response:
    """Whether the books balance, and the totals of a period. As CSV, by day and table."""
    if wants_csv(call):
        return series_download(call, DAY)
    casino = call.casino
    return report(
        casino.database,
        casino.house.current(),
        casino.standing(call.caller.brand),
        call.selection,
        period_of(call),
    )


def report(
    database: Database, house: House, standing: Standing, selection: Selection, period: Period
) -> dict[str, Any]:
    markets, figures = selection.markets(house), summaries(database, selection, period)
    exposed = exposure(database, selection, house.tables)
    sums = _NO_SUMS
    if money := shared_money(markets):
        whole = combined([figures[market] for market in markets])
        sums = vars(money) | {
            "totals": with_return(whole.totals()),
            "exposure": sum(exposed[market] for market in markets),
            "tables": [
                _table_view(house, selection, each, whole) for each in house.tables.values()
            ],
            "largest_wins": largest_wins(database, selection, period),
        }
    readers = {name: standing.lags[name] for name in (*_FIRST_READERS, *standing.lags)}
    return {
        **standing.view(period),
        **sums,
        "by_brand": [_market_view(house, each, figures[each], exposed[each]) for each in markets],
        "open_breaks": len(standing.breaks),
        "breaks": [break_view(each, house) for each in standing.breaks[:BREAKS_SHOWN]],
        "readers": [
            {"name": name, "lag": lag.events, "seconds": lag.seconds}
            for name, lag in readers.items()
        ],
        "findings": standing.findings,
        "luck_alarms": luck_report(database, house, selection, period.last).alarms,
    }


def _table_view(house: House, selection: Selection, table: Table, figures: Summary) -> View:
    return {
        "table": table.id,
        "name": table.name,
        **with_return(figures.table(table.id)),
        "best_return": table.best_return,
        "player_edge": table.player_edge,
        "paused": house.is_paused(table.id, selection.brand),
    }


def _market_view(house: House, market: Market, figures: Summary, exposed: int) -> View:
    """`paused` and `paused_tables` are the brand's own pauses."""
    pauses = {table for brand, table in house.brand_pauses if brand == market.brand}
    return asdict(market) | {
        "totals": with_return(figures.totals()),
        "exposure": exposed,
        "time_zone": house.brands[market.brand].time_zone,
        "paused": None in pauses,
        "paused_tables": sorted(filter(None, pauses)),
    }
