"""Each table's return against its ceiling, and the luck alarms of seven days."""

from datetime import date

from schemas import odds as schemas
from service.domain.house.state import House
from service.domain.ledger.period import date_of
from service.domain.odds.luck_report import LuckReport
from service.http.auth import OVERSEERS
from service.http.routing import Call, Routes
from service.projections.luck import LuckMonitor
from service.store.database.connection import Database

routes = Routes("Odds")


@routes.add(
    "GET /v1/reports/luck", allow=OVERSEERS, query=schemas.LuckQuery, answer=schemas.LuckReport
)
def get_luck_report(call: Call) -> LuckReport:
    """Each table's return against its ceiling and control limit, and the alarms of seven days."""
    casino = call.casino
    return luck_of(
        casino.database, casino.house.current(), call.query.get("to") or date_of(casino.clock())
    )


def luck_of(database: Database, house: House, last_day: date) -> LuckReport:
    """The report of the seven days that end with `last_day`."""
    return LuckMonitor(database).report(house.tables.values(), last_day)
