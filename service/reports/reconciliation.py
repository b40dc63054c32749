"""The reconciliation report, as the API and the command line both give it."""

from typing import TypedDict

from schemas.report_queries import ReportQuery
from service.domain.game.tables import BestReturn, Table
from service.domain.house.state import House
from service.domain.ledger.figures import Summary, combined, with_return
from service.domain.ledger.period import DAY
from service.domain.ledger.postings import SettledHand
from service.domain.markets import Market, Selection, shared_money
from service.domain.odds.alarms import Alarm
from service.http.routing import Call, File
from service.projections.histories.accounts import exposure
from service.projections.ledger.books import largest_wins
from service.projections.ledger.periods import summaries
from service.projections.verifier.luck import luck_report
from service.reconciliation.standing import BREAKS_SHOWN, StandingView
from service.reports.breaks import BreakView, break_view
from service.reports.lists import Reports, wants_csv
from service.reports.totals import Books, HouseTotals, TableTotals, books_of, series_download
from service.views.shapes import InMarket, shaped

routes = Reports("Reports")
# A program may pick one of these by its place. The verifier does the luck monitor's reading.
_FIRST_READERS = {"ledger": "ledger", "verifier": "verifier", "tree": "tree", "luck": "verifier"}


class TableReport(TableTotals):
    name: str
    best_return: BestReturn | None
    player_edge: bool
    paused: bool


class BrandReport(InMarket):
    """One brand in one currency. `exposure` is the most that its open hands could still pay."""

    totals: HouseTotals
    exposure: int
    time_zone: str
    paused: bool
    paused_tables: list[str]


class ReaderLag(TypedDict):
    name: str
    lag: int
    seconds: float


class Report(StandingView):
    """A period's report. Across several currencies, only `by_brand` has amounts."""

    currency: str | None
    decimals: int | None
    totals: HouseTotals | None
    exposure: int | None
    tables: list[TableReport]
    largest_wins: list[SettledHand]
    by_brand: list[BrandReport]
    open_breaks: int
    breaks: list[BreakView]
    readers: list[ReaderLag]
    findings: int
    luck_alarms: list[Alarm]


@routes.add("GET /v1/reports/reconciliation", query=ReportQuery)
def get_report(call: Call) -> Report | File:
    """Whether the books balance, and the totals of a period. As CSV, by day and table."""
    books = books_of(call)
    return series_download(call, books, DAY) if wants_csv(call) else report(books)


def report(books: Books) -> Report:
    database, house, standing = books.database, books.house, books.standing
    selection, period = books.selection, books.period
    markets, figures = selection.markets(house), summaries(database, selection, period)
    exposed = exposure(database, selection, house.tables)
    money = shared_money(markets)
    whole = combined([figures[market] for market in markets] if money else [])
    tables = [_table_view(house, selection, each, whole) for each in house.tables.values()]
    readers = {shown: standing.lags[name] for shown, name in _FIRST_READERS.items()} | standing.lags
    return {
        **standing.view(period),
        "currency": money.currency if money else None,
        "decimals": money.decimals if money else None,
        "totals": shaped(HouseTotals, with_return(whole.totals())) if money else None,
        "exposure": sum(exposed[market] for market in markets) if money else None,
        "tables": tables if money else [],
        "largest_wins": largest_wins(database, selection, period) if money else [],
        "by_brand": [_market_view(house, each, figures[each], exposed[each]) for each in markets],
        "open_breaks": standing.open_by_kind.total(),
        "breaks": [break_view(each, house) for each in standing.breaks[:BREAKS_SHOWN]],
        "readers": [shaped(ReaderLag, lag, name=n, lag=lag.events) for n, lag in readers.items()],
        "findings": standing.findings,
        "luck_alarms": luck_report(database, house, selection, period.last).alarms,
    }


def _table_view(house: House, selection: Selection, table: Table, figures: Summary) -> TableReport:
    play, paused = with_return(figures.table(table.id)), house.is_paused(table.id, selection.brand)
    return shaped(TableReport, play, table, table=table.id, paused=paused)


def _market_view(house: House, market: Market, figures: Summary, exposed: int) -> BrandReport:
    """One market's part of the report. `paused` and `paused_tables` are the brand's own pauses."""
    pauses = {table for brand, table in house.pauses if brand == market.brand}
    return {
        **shaped(InMarket, market),
        "totals": shaped(HouseTotals, with_return(figures.totals())),
        "exposure": exposed,
        "time_zone": house.brands[market.brand].time_zone,
        "paused": None in pauses,
        "paused_tables": sorted(filter(None, pauses)),
    }
