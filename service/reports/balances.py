"""What the house owed each player at the end of a day."""

from datetime import date

from flask import Response

from schemas import back_office as schemas
from service.domain.ledger.period import Period, date_of
from service.http.auth import OVERSEERS
from service.http.routing import Call, Routes
from service.http.views import View
from service.log.envelope import PLAYER, history_of
from service.projections.ledger import books as ledger
from service.projections.ledger.periods import summary
from service.reports.queries import CSV, list_answer
from service.reports.standing import Standing
from service.store.database.connection import Database
from service.store.database.timeline import Page

routes = Routes("Back office")
_COLUMNS = ("date", "player", "purse", "stack", "in_play", "balance", "ended", "status")


@routes.add(
    "GET /v1/reports/balances",
    query=schemas.BalancesQuery,
    answer=schemas.Balances,
    allow=OVERSEERS,
    also=(CSV,),
)
def list_balances(call: Call) -> View | Response:
    """What the house owed each player at the end of the UTC `date`, by default today so far.

    Players who were owed nothing are left out. Once the day has `ended`, and the ledger has passed
    its end, the balances of all pages add up to `closing`.
    """
    casino, query = call.casino, call.query
    day = Period.of(query.get("date") or date_of(casino.clock()))
    standing = Standing(casino)
    view = standing.view(day)
    about = {name: view[name] for name in ("status", "behind", "as_of", "lag")}
    about |= {"date": day.last, "ended": day.end <= standing.counted.as_of}
    with casino.database.snapshot():
        about["closing"] = summary(casino.database, day).totals()["closing"]
        found = _read(casino.database, day.last, query.get("after"), query["limit"])
    return list_answer(call, f"balances-{day.last}", _COLUMNS, found, about)


def _read(database: Database, day: date, after: str | None, limit: int) -> Page[View]:
    """A page of balances from the ledger's books, so that they add up to the day's `closing`."""
    start = history_of(after or "")
    books, last = ledger.owed_at_end(database, str(day), start, limit)
    found: list[View] = []
    for history, book in books:
        purse, stack, in_play = book.totals.holdings
        parts = {"purse": purse, "stack": stack, "in_play": in_play}
        found.append(
            {"player": history.removeprefix(PLAYER), **parts, "balance": sum(parts.values())}
        )
    return found, last and last.removeprefix(PLAYER)
