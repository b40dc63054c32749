"""The ledger: post every event to its player's book, and to the totals of its table."""

from collections.abc import Sequence

from service.domain.events.player import AccountOpened
from service.domain.events.records import Record
from service.domain.ledger.days import with_added
from service.domain.ledger.period import DAY
from service.domain.ledger.postings import Book, Journal, SettledHand, largest
from service.domain.ledger.totals import total_by_table
from service.log import envelope
from service.projections.batch import Batch
from service.projections.ledger import books, totals
from service.store.database.connection import Database, Write
from service.store.versions import version_of

# A damaged event is counted and moves nothing.
_DAMAGED: Record = envelope.Record("unreadable", 0, "", "", "", None, AccountOpened())


class Ledger:
    name = "ledger"
    version = version_of(2, Book, SettledHand)
    tables = (*books.TABLES, *totals.TABLES)

    def __init__(self, database: Database) -> None:
        self._database = database

    def digest(self, batch: Batch) -> Sequence[Write]:
        database, shard = self._database, batch.shard
        readable = {entry.position: entry.record for entry in batch.entries}
        records = [(position, readable.get(position, _DAMAGED)) for position, _ in batch.lines]
        journal = Journal(books.load_books(database, shard, {r.history for _, r in records}))
        for position, record in records:
            journal.post(position, record)
        return [
            *books.saved_books(shard, journal.books, journal.day_ends),
            *self._totals(shard, journal),
            *self._wins(shard, journal),
        ]

    def _totals(self, shard: int, journal: Journal) -> list[Write]:
        if not (added := journal.quarters):
            return []
        stored = totals.load_quarters(self._database, shard, added)
        quarters = {start: total_by_table((stored[start], added[start])) for start in added}
        days = with_added(totals.load_days(self._database, shard, min(added)[:DAY]), added)
        return [totals.saved_quarters(shard, quarters), totals.saved_days(shard, days)]

    def _wins(self, shard: int, journal: Journal) -> list[Write]:
        if not (added := journal.wins()):
            return []
        stored = books.load_wins(self._database, shard, added)
        best = {day: largest(stored[day] + added[day]) for day in added}
        changed = {day: wins for day, wins in best.items() if wins != stored[day]}
        return [books.saved_wins(shard, changed)]
