"""The reconciliation report, as the API and the command line both give it."""

from typing import Any

from flask import Response

from schemas import reports
from schemas.report_queries import ReportQuery
from service.domain.house.state import House
from service.domain.ledger.figures import with_return
from service.domain.ledger.period import DAY, Period
from service.http.auth import OVERSEERS
from service.http.routing import Call, Routes
from service.http.views import View
from service.projections.ledger.periods import largest_wins, summary
from service.projections.ledger.projection import Ledger
from service.projections.luck import LuckMonitor
from service.projections.tree import Tree
from service.projections.verifier.projection import Verifier
from service.reports.breaks import break_view
from service.reports.luck import luck_of
from service.reports.queries import CSV, period_of, wants_csv
from service.reports.standing import Standing
from service.reports.totals import series_download
from service.store.database.connection import Database

routes = Routes("Reports")
BREAKS_SHOWN = 100
# These four come first, in this order, since a program may pick one by its place.
_FIRST_READERS = (Ledger.name, Verifier.name, Tree.name, LuckMonitor.name)


@routes.add(
    "GET /v1/reports/reconciliation",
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
    return report(casino.database, casino.house.current(), Standing(casino), period_of(call))


def report(database: Database, house: House, standing: Standing, period: Period) -> dict[str, Any]:
    figures = summary(database, period)
    return standing.view(period) | {
        "currency": house.currency,
        "decimals": house.decimals,
        "open_breaks": len(standing.breaks),
        "breaks": [break_view(each) for each in standing.breaks[:BREAKS_SHOWN]],
        "totals": with_return(figures.totals()),
        "tables": [
            {
                "table": table.id,
                "name": table.name,
                **with_return(figures.table(table.id)),
                "best_return": table.best_return,
                "player_edge": table.player_edge,
                "paused": house.is_paused(table.id),
            }
            for table in house.tables.values()
        ],
        "largest_wins": largest_wins(database, period),
        "readers": [
            {
                "name": name,
                "lag": standing.lags[name].events,
                "seconds": standing.lags[name].seconds,
            }
            for name in dict.fromkeys([*_FIRST_READERS, *standing.lags])
        ],
        "findings": standing.findings,
        "luck_alarms": luck_of(database, house, period.last).alarms,
    }
