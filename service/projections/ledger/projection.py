"""The ledger: post every event to its player's book, and to the totals of its table."""

from collections.abc import Callable, Sequence

from service.domain.events.batch import Batch
from service.domain.events.player import AccountOpened
from service.domain.events.records import Record
from service.domain.ledger.postings import Book, Journal, SettledHand
from service.domain.markets import Market
from service.log import envelope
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
        home = self._home()
        journal = Journal(books.load_books(database, shard, {r.history for r in records}), home)
        for record in records:
            journal.post(record)
        return [
            *books.saved_books(shard, home, journal.books, journal.day_ends),
            books.added_wins(database, shard, journal.wins),
            *totals.added(database, shard, journal.quarters),
        ]
