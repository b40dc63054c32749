"""Reading totals. The cost follows the number of spans asked for, never the number of events."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from service.adapters.database import ledger
from service.adapters.database.connection import Database
from service.domain.ledger.figures import Summary, running
from service.domain.ledger.period import Period
from service.domain.ledger.postings import SettledHand, largest
from service.domain.ledger.totals import ByTable, total_by_table


def summary(database: Database, period: Period) -> Summary:
    return Summary(*_sums(database, [list(period.before.spans()), list(period.spans())]))


def series(database: Database, period: Period, kind: int) -> Iterator[tuple[str, Summary]]:
    """Each hour, day or month of the period. A month at either end may be part of one."""
    steps = {name: list(spans) for name, spans in groupby(period.spans(kind), lambda s: s[:kind])}
    before, *within = _sums(database, [list(period.before.spans()), *steps.values()])
    return zip((spans[0] for spans in steps.values()), running(before, within), strict=True)


def largest_wins(database: Database, period: Period) -> list[SettledHand]:
    return largest(ledger.likely_wins(database, list(period.spans())))


def _sums(database: Database, groups: Sequence[Sequence[str]]) -> list[ByTable]:
    stored = ledger.summed_totals(database, [span for group in groups for span in group])
    return [total_by_table(stored[span] for span in group if span in stored) for group in groups]
