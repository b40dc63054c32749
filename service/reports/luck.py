"""Each table's return against its ceiling, and the luck alarms of seven days."""

from schemas import odds as schemas
from service.domain.ledger.period import date_of
from service.domain.odds.luck_report import LuckReport
from service.http.auth import OVERSEERS
from service.http.routing import Call, Routes, Scoping
from service.projections.luck import luck_report
from service.reports.queries import zone_of

routes = Routes("Odds")


@routes.add(
    "GET /v1/reports/luck",
    scoping=Scoping.BRAND,
    allow=OVERSEERS,
    query=schemas.LuckQuery,
    answer=schemas.LuckReport,
)
def get_luck_report(call: Call) -> LuckReport:
    """Each table's return against its ceiling and control limit, and the alarms of seven days."""
    casino = call.casino
    last_day = call.query.get("to") or date_of(casino.clock(), zone_of(call))
    return luck_report(casino.database, casino.house.current(), call.selection, last_day)
