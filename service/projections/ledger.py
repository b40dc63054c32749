"""The ledger: post every event to its player's book, and to the totals of its table and hour."""

from collections.abc import Sequence

from service.adapters.database import ledger
from service.adapters.database.connection import Database, Write
from service.adapters.versions import version_of
from service.domain.events.player import AccountOpened
from service.domain.events.records import Record
from service.domain.ledger.postings import Book, Journal, SettledHand, largest
from service.domain.ledger.totals import total_by_table
from service.log import envelope
from service.projections.batch import Batch

# A damaged event is counted and moves nothing.
_DAMAGED: Record = envelope.Record("unreadable", 0, "", "", "", None, AccountOpened())


class Ledger:
    name = "ledger"
    version = version_of(1, Book, SettledHand)
    tables = ledger.TABLES

    def __init__(self, database: Database) -> None:
        self._database = database

    def digest(self, batch: Batch) -> Sequence[Write]:
        database, shard = self._database, batch.shard
        readable = {entry.position: entry.record for entry in batch.entries}
        records = [(position, readable.get(position, _DAMAGED)) for position, _ in batch.lines]
        journal = Journal(ledger.load_books(database, shard, {r.history for _, r in records}))
        for position, record in records:
            journal.post(position, record)
        return [
            *ledger.saved_books(shard, journal.books, journal.day_ends),
            *self._totals(shard, journal),
            *self._wins(shard, journal),
        ]

    def _totals(self, shard: int, journal: Journal) -> list[Write]:
        if not (added := journal.totals()):
            return []
        stored = ledger.load_totals(self._database, shard, added)
        changed = {
            span: total_by_table(
                (tables, {t: stored[span][t] for t in tables if t in stored[span]})
            )
            for span, tables in added.items()
        }
        return [ledger.saved_totals(shard, changed)]

    def _wins(self, shard: int, journal: Journal) -> list[Write]:
        if not (added := journal.wins()):
            return []
        stored = ledger.load_wins(self._database, shard, added)
        best = {span: largest(stored[span] + added[span]) for span in added}
        return [
            ledger.saved_wins(shard, {s: wins for s, wins in best.items() if wins != stored[s]})
        ]
