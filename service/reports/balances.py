"""What the house owed each player at the end of a day."""

from datetime import date

from schemas.report_queries import BalancesQuery
from service.domain.ledger.period import Period, date_of
from service.domain.ledger.postings import Book
from service.domain.markets import Market, account_market, home_market, shared_money
from service.http.routing import Call, File
from service.log.envelope import history_of, player_of
from service.projections.ledger import books as ledger
from service.projections.ledger.periods import summaries
from service.reconciliation.standing import BookStatus
from service.reports.lists import Freshness, Reports, page_as_csv, wants_csv
from service.reports.queries import zone_of
from service.views.shapes import InMarket, page, shaped

routes = Reports("Back office")
_COLUMNS = ("date", "player", "purse", "stack", "in_play", "balance", "ended", "status", "debts")


class Balance(InMarket):
    player: str
    purse: int
    stack: int
    in_play: int
    balance: int
    debts: int


class Balances(Freshness):
    items: list[Balance]
    next: str | None
    date: date
    status: BookStatus
    closing: int | None
    ended: bool


@routes.add("GET /v1/reports/balances", query=BalancesQuery)
def list_balances(call: Call) -> Balances | File:
    """What the house owed each player at the end of their brand's `date`, by default today so far.

    Players who were owed nothing are left out. Once the day has `ended`, and the ledger has passed
    its end, the balances of all pages add up to `closing`, which is null across several currencies.
    """
    casino, query, selection = call.casino, call.query, call.selection
    day = Period.of(query.get("date") or date_of(casino.clock(), zone_of(call)))
    standing, house = casino.standing(call.caller.brand), casino.house.current()
    about, markets = standing.view(day), selection.markets(house)
    end = max(day.in_zone(zone).end for zone in selection.time_zones(house))
    after, limit = history_of(query.get("after", "")), query["limit"]
    with casino.database.snapshot():
        figures = summaries(casino.database, selection, day)
        books, last = ledger.owed_at_end(
            casino.database, selection, str(day.last), after, limit, casino.settings.most_searched
        )
    closing = sum(figures[market].totals()["closing"] for market in markets)
    found = shaped(
        Balances,
        page((_view(*each, home_market(house)) for each in books), last and player_of(last)),
        about,
        date=day.last,
        closing=closing if shared_money(markets) else None,
        ended=end <= standing.counted.as_of,
    )
    return page_as_csv(call, f"balances-{day.last}", _COLUMNS, found) if wants_csv(call) else found


def _view(history: str, book: Book, home: Market) -> Balance:
    """A player's balance from their book in the ledger, so that all add up to `closing`."""
    purse, stack, in_play = book.totals.holdings
    parts = {"purse": purse, "stack": stack, "in_play": in_play, "balance": book.totals.liability}
    parts["debts"] = max(-purse, 0)
    return shaped(Balance, parts, account_market(home, book.opened), player=player_of(history))
