"""What the house owed each player at the end of a day."""

from flask import Response
from msgspec.structs import asdict

from schemas import back_office as schemas
from service.domain.ledger.period import Period, date_of
from service.domain.ledger.postings import Book
from service.domain.markets import Market, account_market, home_market, shared_money
from service.http.auth import OVERSEERS
from service.http.routing import Call, Routes, Scoping
from service.http.views import View
from service.log.envelope import history_of, player_of
from service.projections.ledger import books as ledger
from service.projections.ledger.periods import summaries
from service.reports.queries import CSV, list_answer, zone_of

routes = Routes("Back office")
_COLUMNS = ("date", "player", "purse", "stack", "in_play", "balance", "ended", "status")


@routes.add(
    "GET /v1/reports/balances",
    scoping=Scoping.BRAND,
    query=schemas.BalancesQuery,
    answer=schemas.Balances,
    allow=OVERSEERS,
    also=(CSV,),
)
def list_balances(call: Call) -> View | Response:
    """What the house owed each player at the end of their brand's `date`, by default today so far.

    Players who were owed nothing are left out. Once the day has `ended`, and the ledger has passed
    its end, the balances of all pages add up to `closing`, which is null across several currencies.
    """
    casino, query, selection = call.casino, call.query, call.selection
    day = Period.of(query.get("date") or date_of(casino.clock(), zone_of(call)))
    standing, house = casino.standing(call.caller.brand), casino.house.current()
    view, markets = standing.view(day), selection.markets(house)
    about = {name: view[name] for name in ("status", "behind", "as_of", "lag")}
    end = max(day.in_zone(zone).end for zone in selection.time_zones(house))
    about |= {"date": day.last, "ended": end <= standing.counted.as_of}
    after = history_of(query.get("after", ""))
    with casino.database.snapshot():
        figures = summaries(casino.database, selection, day)
        books, last = ledger.owed_at_end(
            casino.database, selection, str(day.last), after, query["limit"]
        )
    closings = (figures[market].totals()["closing"] for market in markets)
    about["closing"] = sum(closings) if shared_money(markets) else None
    found = (
        [_view(history, book, home_market(house)) for history, book in books],
        last and player_of(last),
    )
    return list_answer(call, f"balances-{day.last}", _COLUMNS, found, about)


def _view(history: str, book: Book, home: Market) -> View:
    """A balance comes from the ledger's own book, so that all add up to the day's `closing`."""
    purse, stack, in_play = book.totals.holdings
    parts = {"purse": purse, "stack": stack, "in_play": in_play, "balance": book.totals.liability}
    return {"player": player_of(history), **parts, **asdict(account_market(home, book.opened))}
