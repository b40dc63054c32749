"""The ledger: post every event to its player's book, and to the totals of its table."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from service.domain.events.player import AccountOpened
from service.domain.events.records import Record
from service.domain.ledger.days import with_added
from service.domain.ledger.postings import Book, Journal, SettledHand, largest
from service.domain.ledger.totals import total_by_table
from service.domain.markets import Market
from service.log import envelope
from service.projections.batch import Batch
from service.projections.ledger import books, totals
from service.store.database.connection import Database, Write
from service.store.versions import version_of

# A damaged event is counted and moves nothing.
_DAMAGED: Record = envelope.Record("unreadable", 0, "", "", "", None, AccountOpened())


class Ledger:
    name = "ledger"
    version = version_of(3, Book, SettledHand)
    tables = (*books.TABLES, *totals.TABLES)

    def __init__(self, database: Database, home: Callable[[], Market]) -> None:
        self._database, self._home = database, home

    def digest(self, batch: Batch) -> Sequence[Write]:
        database, shard = self._database, batch.shard
        readable = {entry.position: entry.record for entry in batch.entries}
        records = [readable.get(position, _DAMAGED) for position, _ in batch.lines]
        journal = Journal(
            books.load_books(database, shard, {r.history for r in records}), self._home()
        )
        for record in records:
            journal.post(record)
        return [
            *books.saved_books(shard, self._home(), journal.books, journal.day_ends),
            *self._totals(shard, journal),
            *self._wins(shard, journal),
        ]

    def _totals(self, shard: int, journal: Journal) -> list[Write]:
        if not (added := journal.quarters):
            return []
        stored = totals.load_quarters(self._database, shard, added)
        quarters = {each: total_by_table((stored[each], added[each])) for each in added}
        by_market = defaultdict(list)
        for quarter, tables in added.items():
            by_market[quarter.market].append((quarter.day, tables))
        cached = totals.load_later_days(
            self._database, shard, by_market, min(each.day for each in added)
        )
        days = {market: with_added(cached[market], own) for market, own in by_market.items()}
        return [totals.saved_quarters(shard, quarters), totals.saved_days(shard, days)]

    def _wins(self, shard: int, journal: Journal) -> list[Write]:
        if not (added := journal.wins):
            return []
        stored = books.load_wins(self._database, shard, added)
        best = {day: largest(stored[day] + added[day]) for day in added}
        changed = {day: wins for day, wins in best.items() if wins != stored[day]}
        return [books.saved_wins(shard, changed)]
