"""The totals of each hour, day or month of a period."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypedDict

from msgspec.structs import asdict

from schemas.report_queries import SeriesQuery
from service.clock import Instant, instant
from service.domain.house.state import House
from service.domain.ledger.figures import with_return
from service.domain.ledger.period import DAY, HOUR, INTERVALS, MONTH, Period
from service.domain.markets import Selection
from service.http.routing import Call, File
from service.projections.ledger.periods import Step, series
from service.reconciliation.standing import Standing, StandingView
from service.reports.lists import Reports, download, wants_csv
from service.reports.queries import PeriodTooLong, period_of
from service.store.database.connection import Database
from service.store.files.sheets import FREE_COLUMNS, TOTALS_COLUMNS, WALLET_COLUMNS, write_csv
from service.views.shapes import InMarket, shaped

routes = Reports("Reports")
MAX_MARKET_DAYS = {HOUR: 4000, DAY: 100_000, MONTH: 100_000}  # days times markets
MAX_SERIES_DAYS = {HOUR: 93, DAY: 3660, MONTH: 36_600}


class HandTotals(TypedDict):
    hands: int
    stakes: int
    payouts: int
    free_hands: int
    free_stakes: int
    free_payouts: int


class PlayerTotals(HandTotals):
    deposits: int
    withdrawals: int
    adjustments: int
    wallet_net: int


class PlayTotals(HandTotals):
    ggr: int
    actual_return: float | None
    voids: int
    jackpots: int
    largest_win: int
    in_play: int


class TableTotals(PlayTotals):
    table: str


class HouseTotals(PlayTotals, PlayerTotals):
    opening: int
    closing: int
    purses: int
    debts: int
    stacks: int
    owed_to_wallets: int


class SeriesStep(HouseTotals, InMarket):
    start: Instant
    tables: list[TableTotals]


class Series(StandingView):
    interval: Literal["hour", "day", "month"]
    items: list[SeriesStep]


@dataclass(frozen=True)
class Books:
    """Some markets' books for a period. They are at least as fresh as `standing` says."""

    database: Database
    house: House
    standing: Standing
    selection: Selection
    period: Period

    def steps(self, kind: int) -> Iterator[Step]:
        markets = self.selection.markets(self.house)
        most = min(MAX_SERIES_DAYS[kind], MAX_MARKET_DAYS[kind] // len(markets))
        if (self.period.last - self.period.first).days >= most:
            raise PeriodTooLong(f"At this interval a series may span {most} days. Ask for fewer.")
        return series(self.database, self.house, self.selection, self.period, kind)

    def csv(self, kind: int) -> bytes:
        """The totals as CSV. Each step has a row for all tables, and then one for each table.

        Every row says how far it can be trusted, so that a saved file still shows that.
        """
        about, rows = self.standing.view(self.period), []
        for step in self.steps(kind):
            view, start = _view(step), step.start
            shared = {**about, **asdict(step.market), "date": start.date(), "hour": start.hour}
            rows += [{**shared, **row} for row in ({**view, "table": "(all)"}, *view["tables"])]
        when = ("date", "hour") if kind == HOUR else ("date",)
        columns = (*when, *TOTALS_COLUMNS, "status", "as_of", *WALLET_COLUMNS, *FREE_COLUMNS)
        return write_csv((*columns, "brand"), rows)


@routes.add("GET /v1/reports/totals", query=SeriesQuery)
def get_series(call: Call) -> Series | File:
    """The totals of each hour, day or month of a period, for each brand and currency in turn."""
    books, interval = books_of(call), call.query["interval"]
    if wants_csv(call):
        return series_download(call, books, INTERVALS[interval])
    items = [_view(step) for step in books.steps(INTERVALS[interval])]
    return {**books.standing.view(books.period), "interval": interval, "items": items}


def books_of(call: Call) -> Books:
    casino, period = call.casino, period_of(call)
    house, standing = casino.house.current(), casino.standing(call.caller.brand)
    return Books(casino.database, house, standing, call.selection, period)


def series_download(call: Call, books: Books, kind: int) -> File:
    return download(call, f"totals-{books.period.first}-to-{books.period.last}", books.csv(kind))


def _view(step: Step) -> SeriesStep:
    by_table, whole = step.figures.tables(), with_return(step.figures.totals())
    tables = [shaped(TableTotals, with_return(play), table=id_) for id_, play in by_table.items()]
    return shaped(SeriesStep, whole, step.market, start=instant(step.start), tables=tables)
