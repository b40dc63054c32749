"""The reconciliation report, as the API and the command line both give it."""

from datetime import date, datetime
from typing import Any

from msgspec.structs import asdict

from service.casino import Casino
from service.domain.ledger.figures import Summary, with_return
from service.domain.ledger.period import DAY, HOUR, MONTH, Period, start_of
from service.domain.odds.luck_report import LuckReport
from service.projections.lag import lags, slowest
from service.projections.ledger.periods import largest_wins, series, summary
from service.projections.ledger.projection import Ledger
from service.projections.luck import LuckMonitor
from service.projections.tree import Tree
from service.projections.verifier.projection import Verifier
from service.reconciliation.breaks import Tracked, open_breaks
from service.reconciliation.sweep import is_overdue, last_sweeps
from service.refusals import InvalidValue
from service.store.database.findings import count_findings
from service.store.files.sheets import TOTALS_COLUMNS, WALLET_COLUMNS, write_csv

View = dict[str, Any]

BREAKS_SHOWN = 100
MAX_SERIES_DAYS = {HOUR: 93, DAY: 3660, MONTH: 36_600}
# The first release listed these four in this order, so a program may pick one by its place.
_FIRST_READERS = (Ledger.name, Verifier.name, Tree.name, LuckMonitor.name)


class PeriodTooLong(InvalidValue):
    """The answer would have too many rows."""


class Standing:
    """Whether the books balance, and as of when.

    Create it before reading the totals, so that they are at least as fresh as it says. Every live
    balance and total has been compared since `reconciled_at`.
    """

    def __init__(self, casino: Casino) -> None:
        self.lags, sweeps = lags(casino), last_sweeps(casino).values()
        self.counted = slowest(self.lags[name] for name in (Ledger.name, Verifier.name))
        self.reconciled_at = min(sweep.at for sweep in sweeps) or None
        self.uncompared = any(is_overdue(sweep, casino.clock()) for sweep in sweeps)
        self.breaks, self.findings = open_breaks(casino), count_findings(casino.database)

    def view(self, period: Period) -> View:
        behind, as_of = self.counted.is_behind(period) or self.uncompared, self.counted.as_of
        return {
            # A break is known for sure, so being behind does not hide it.
            "status": "breaks" if self.breaks else "behind" if behind else "balanced",
            "behind": behind,
            "as_of": min(as_of, self.reconciled_at or as_of) if self.uncompared else as_of,
            "reconciled_at": self.reconciled_at,
            "lag": self.counted.events,
            "from": period.first,
            "to": period.last,
        }


def report(casino: Casino, period: Period) -> View:
    standing, house = Standing(casino), casino.house.current()
    figures = summary(casino.database, period)
    return standing.view(period) | {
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
        "largest_wins": largest_wins(casino.database, period),
        "readers": [
            {
                "name": name,
                "lag": standing.lags[name].events,
                "seconds": standing.lags[name].seconds,
            }
            for name in dict.fromkeys([*_FIRST_READERS, *standing.lags])
        ],
        "findings": standing.findings,
        "luck_alarms": luck_of(casino, period.last).alarms,
    }


def series_views(casino: Casino, period: Period, kind: int) -> list[View]:
    if (period.last - period.first).days >= (most := MAX_SERIES_DAYS[kind]):
        raise PeriodTooLong(f"At this interval a series may span {most} days. Ask for fewer.")
    return [_step_view(span, figures) for span, figures in series(casino.database, period, kind)]


def series_csv(casino: Casino, period: Period, kind: int) -> bytes:
    """Each step has a row for the whole house, and then one for each table.

    Every row says how far it can be trusted, so that a saved file still shows that.
    """
    standing, rows = Standing(casino).view(period), []
    for step in series_views(casino, period, kind):
        start = datetime.fromisoformat(step["start"])
        when = standing | {"date": start.date(), "hour": start.hour}
        rows += [when | row for row in (step | {"table": "(all)"}, *step["tables"])]
    columns = ("date", "hour") if kind == HOUR else ("date",)
    return write_csv(
        (*columns, *TOTALS_COLUMNS, "status", "as_of", *WALLET_COLUMNS),
        rows,
        casino.house.current().money,
    )


def luck_of(casino: Casino, last_day: date) -> LuckReport:
    """The luck report of the seven days that end with `last_day`."""
    return LuckMonitor(casino.database).report(casino.house.current().tables.values(), last_day)


def break_view(tracked: Tracked) -> View:
    return asdict(tracked.found) | {
        "status": "closed" if tracked.closed else "open",
        "acknowledged": tracked.acknowledged,
        "closed": tracked.closed,
    }


def _step_view(span: str, figures: Summary) -> View:
    tables = [{"table": table, **with_return(play)} for table, play in figures.tables().items()]
    return {"start": start_of(span), **with_return(figures.totals()), "tables": tables}
