"""The morning's report, as the API and the command line both give it."""

from datetime import datetime
from typing import Any

from msgspec.structs import asdict

from service.adapters.files.sheets import TOTALS_COLUMNS, write_csv
from service.adapters.findings import count_findings
from service.app.casino import Casino
from service.app.reports.breaks import Closure, open_breaks
from service.app.reports.sweeps import last_sweeps
from service.domain.ledger.breaks import Break
from service.domain.ledger.figures import Summary, with_return
from service.domain.ledger.period import DAY, HOUR, MONTH, Period, start_of
from service.domain.money import Money
from service.domain.odds.luck_report import LuckReport
from service.projections.ledger.layout import READER
from service.projections.ledger.progress import progress, slowest
from service.projections.ledger.totals import largest_wins, series, summary
from service.projections.luck import LuckMonitor
from service.projections.tree import Tree
from service.projections.verifier import Verifier
from service.refusals import InvalidValue

View = dict[str, Any]

READERS = (READER, Verifier.name, Tree.name, LuckMonitor.name)
BREAKS_SHOWN = 100
MAX_SERIES_DAYS = {HOUR: 93, DAY: 3660, MONTH: 36_600}


class PeriodTooLong(InvalidValue):
    """The answer would have too many rows."""


class Standing:
    """Whether the books balance, and as of when. Take it before the figures that it speaks for."""

    def __init__(self, casino: Casino) -> None:
        now = casino.clock()
        self.readers = {name: progress(casino.log, name, now) for name in READERS}
        self.counted = slowest(self.readers[name] for name in (READER, Verifier.name))
        self.breaks, self.findings = open_breaks(casino), count_findings(casino.log)

    def view(self, period: Period) -> View:
        return {
            "status": status(self.counted.is_behind(period), bool(self.breaks)),
            "as_of": self.counted.as_of,
            "lag": self.counted.lag,
            "from": period.first,
            "to": period.last,
        }


def status(behind: bool, breaks: bool) -> str:
    return "behind" if behind else "breaks" if breaks else "balanced"


def report(casino: Casino, period: Period) -> View:
    standing, house = Standing(casino), casino.house.current()
    figures = summary(casino.log, period)
    return standing.view(period) | {
        "reconciled_at": reconciled_at(casino),
        "currency": house.currency,
        "decimals": house.decimals,
        "open_breaks": len(standing.breaks),
        "breaks": [break_view(each) for each in standing.breaks[:BREAKS_SHOWN]],
        "totals": with_return(figures.totals()),
        "tables": [
            {
                "table": table.id,
                "name": table.name,
                **with_return(figures.table(table.id)),
                "best_return": table.best_return,
                "player_edge": table.player_edge,
                "paused": house.is_paused(table.id),
            }
            for table in house.tables.values()
        ],
        "largest_wins": largest_wins(casino.log, period),
        "readers": [
            {"name": name, "lag": each.lag, "seconds": each.seconds}
            for name, each in standing.readers.items()
        ],
        "findings": standing.findings,
        "luck_alarms": luck_of(casino, period).alarms,
    }


def series_views(casino: Casino, period: Period, kind: int) -> list[View]:
    if (period.last - period.first).days >= (most := MAX_SERIES_DAYS[kind]):
        raise PeriodTooLong(f"At this interval a series may span {most} days. Ask for fewer.")
    return [_step_view(span, figures) for span, figures in series(casino.log, period, kind)]


def series_csv(casino: Casino, period: Period, kind: int) -> bytes:
    """Each step has a row for the whole house, and then one for each table.

    Every row says how far it can be trusted, since a file outlives the screen that it came from.
    """
    standing, rows = Standing(casino).view(period), []
    for step in series_views(casino, period, kind):
        start = datetime.fromisoformat(step["start"])
        when = standing | {"date": start.date(), "hour": start.hour}
        rows += [when | row for row in (step | {"table": "(all)"}, *step["tables"])]
    columns = ("date", "hour") if kind == HOUR else ("date",)
    return write_csv((*columns, *TOTALS_COLUMNS, "status", "as_of"), rows, money_of(casino))


def luck_of(casino: Casino, period: Period) -> LuckReport:
    """Over the seven days that end with the period."""
    return LuckMonitor(casino.log).report(casino.house.current().tables.values(), period.last)


def money_of(casino: Casino) -> Money:
    house = casino.house.current()
    return Money(house.currency, house.decimals)


def reconciled_at(casino: Casino) -> str | None:
    """Every live balance and total has been compared since then."""
    return min(sweep.at for sweep in last_sweeps(casino)) or None


def break_view(found: Break, closure: Closure | None = None) -> View:
    return asdict(found) | {"status": "closed" if closure else "open", "closed": closure}


def _step_view(span: str, figures: Summary) -> View:
    tables = [{"table": table, **with_return(play)} for table, play in figures.tables().items()]
    return {"start": start_of(span), **with_return(figures.totals()), "tables": tables}
