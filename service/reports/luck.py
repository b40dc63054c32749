"""Each table's return against its ceiling, and the luck alarms of seven days."""

from schemas.report_queries import LuckQuery
from service.domain.ledger.period import date_of
from service.domain.odds.luck_report import LuckReport
from service.http.routing import Call
from service.projections.verifier.luck import luck_report
from service.reports.lists import Reports
from service.reports.queries import zone_of

routes = Reports("Odds")


@routes.add("GET /v1/reports/luck", query=LuckQuery)
def get_luck_report(call: Call) -> LuckReport:
    """Each table's return against its ceiling and control limit, and the alarms of seven days."""
    casino = call.casino
    last_day = call.query.get("to") or date_of(casino.clock(), zone_of(call))
    return luck_report(casino.database, casino.house.current(), call.selection, last_day)
