"""Read the totals of a period. The cost does not depend on how much was played before it."""

from collections.abc import Iterator

from service.domain.ledger.figures import Summary, running
from service.domain.ledger.period import ONE_DAY, Period
from service.domain.ledger.postings import SettledHand, largest
from service.projections.ledger import books, totals
from service.store.database.connection import Database


def summary(database: Database, period: Period) -> Summary:
    with database.snapshot():
        before = totals.before(database, str(period.first))
        after = totals.before(database, str(period.last + ONE_DAY))
        wins = totals.largest_by_table(database, period)
    within = {table: sums.since(before[table], wins.get(table, 0)) for table, sums in after.items()}
    return Summary(before, within)


def series(database: Database, period: Period, kind: int) -> Iterator[tuple[str, Summary]]:
    """Each hour, day or month of the period. A month at either end may be part of one."""
    with database.snapshot():
        before = totals.before(database, str(period.first))
        within = totals.by_span(database, period, kind)
    spans = period.spans(kind)
    starts = (max(span, str(period.first)) for span in spans)
    return zip(starts, running(before, (within.get(span, {}) for span in spans)), strict=True)


def largest_wins(database: Database, period: Period) -> list[SettledHand]:
    return largest(books.likely_wins(database, period))
