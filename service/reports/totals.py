"""The totals of each hour, day or month of a period."""

from collections.abc import Iterator

from flask import Response
from msgspec.structs import asdict

from schemas import reports
from schemas.report_queries import SeriesQuery
from service.clock import instant
from service.domain.house.state import House
from service.domain.ledger.figures import Summary, with_return
from service.domain.ledger.period import DAY, HOUR, INTERVALS, MONTH, Period
from service.domain.markets import Selection
from service.http.auth import OVERSEERS
from service.http.routing import Call, Routes, Scoping
from service.http.views import View
from service.projections.ledger.periods import Step, series
from service.reconciliation.standing import Standing
from service.reports.queries import CSV, PeriodTooLong, download, period_of, wants_csv
from service.store.database.connection import Database
from service.store.files.sheets import FREE_COLUMNS, TOTALS_COLUMNS, WALLET_COLUMNS, write_csv

routes = Routes("Reports")
MAX_MARKET_DAYS = {HOUR: 4000, DAY: 100_000, MONTH: 100_000}  # days times markets
MAX_SERIES_DAYS = {HOUR: 93, DAY: 3660, MONTH: 36_600}


@routes.add(
    "GET /v1/reports/totals",
    scoping=Scoping.BRAND,
    allow=OVERSEERS,
    query=SeriesQuery,
    answer=reports.Series,
    also=(CSV,),
)
def get_series(call: Call) -> View | Response:
    """The totals of each hour, day or month of a period, for each brand and currency in turn."""
    casino, period, interval = call.casino, period_of(call), call.query["interval"]
    if wants_csv(call):
        return series_download(call, INTERVALS[interval])
    standing = casino.standing(call.caller.brand).view(period)
    steps = _steps(
        casino.database, casino.house.current(), call.selection, period, INTERVALS[interval]
    )
    items = [_view(step) | {"tables": _tables(step.figures)} for step in steps]
    return standing | {"interval": interval, "items": items}


def series_download(call: Call, kind: int) -> Response:
    casino, period = call.casino, period_of(call)
    standing, house = casino.standing(call.caller.brand), casino.house.current()
    file = series_csv(casino.database, house, standing, call.selection, period, kind)
    return download(f"totals-{period.first}-to-{period.last}", file)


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
        shared = about | asdict(step.market) | {"date": step.start.date(), "hour": step.start.hour}
        rows += [shared | row for row in (_view(step) | {"table": "(all)"}, *_tables(step.figures))]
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


def _view(step: Step) -> View:
    return {
        "start": instant(step.start),
        **asdict(step.market),
        **with_return(step.figures.totals()),
    }


def _tables(figures: Summary) -> list[View]:
    return [{"table": table, **with_return(play)} for table, play in figures.tables().items()]
