"""The totals of each hour, day or month of a period."""

from collections.abc import Iterator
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


@routes.add("GET /v1/reports/totals", query=SeriesQuery)
def get_series(call: Call) -> Series | File:
    """The totals of each hour, day or month of a period, for each brand and currency in turn."""
    casino, period, interval = call.casino, period_of(call), call.query["interval"]
    if wants_csv(call):
        return series_download(call, INTERVALS[interval])
    standing = casino.standing(call.caller.brand).view(period)
    steps = _steps(
        casino.database, casino.house.current(), call.selection, period, INTERVALS[interval]
    )
    return {**standing, "interval": interval, "items": [_view(step) for step in steps]}


def series_download(call: Call, kind: int) -> File:
    casino, period = call.casino, period_of(call)
    standing, house = casino.standing(call.caller.brand), casino.house.current()
    file = series_csv(casino.database, house, standing, call.selection, period, kind)
    return download(call, f"totals-{period.first}-to-{period.last}", file)


def series_csv(
    database: Database,
    house: House,
    standing: Standing,
    selection: Selection,
    period: Period,
    kind: int,
) -> bytes:
    """Each step has a row for all tables, and then one for each table.

    Every row says how far it can be trusted, so that a saved file still shows that.
    """
    about, rows = standing.view(period), []
    for step in _steps(database, house, selection, period, kind):
        view = _view(step)
        shared = {
            **about,
            **asdict(step.market),
            "date": step.start.date(),
            "hour": step.start.hour,
        }
        rows += [{**shared, **row} for row in ({**view, "table": "(all)"}, *view["tables"])]
    when = ("date", "hour") if kind == HOUR else ("date",)
    columns = (*when, *TOTALS_COLUMNS, "status", "as_of", *WALLET_COLUMNS, *FREE_COLUMNS, "brand")
    return write_csv(columns, rows)


def _steps(
    database: Database, house: House, selection: Selection, period: Period, kind: int
) -> Iterator[Step]:
    most = min(MAX_SERIES_DAYS[kind], MAX_MARKET_DAYS[kind] // len(selection.markets(house)))
    if (period.last - period.first).days >= most:
        raise PeriodTooLong(f"At this interval a series may span {most} days. Ask for fewer.")
    return series(database, house, selection, period, kind)


def _view(step: Step) -> SeriesStep:
    by_table, whole = step.figures.tables(), with_return(step.figures.totals())
    tables = [shaped(TableTotals, with_return(play), table=id_) for id_, play in by_table.items()]
    return shaped(SeriesStep, whole, step.market, start=instant(step.start), tables=tables)
