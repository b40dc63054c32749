"""The reader that posts every event to the ledger, and lists hands, transfers and staff actions."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from msgspec.json import encode

from service.adapters.log import Log
from service.adapters.redis.scripts import Command, set_fields
from service.domain.events.player import AccountOpened
from service.domain.events.records import legible
from service.domain.ledger.postings import Journal, largest
from service.domain.ledger.totals import total_by_table
from service.log import envelope
from service.projections.ledger import actions, feed, transfers
from service.projections.ledger.books import day_end
from service.projections.ledger.layout import (
    READER,
    LedgerKeys,
    ledger_keys,
    read_book,
    read_totals,
    read_wins,
)
from service.projections.ledger.time_index import Additions, add_sorted
from service.projections.runner import Batch

T = TypeVar("T")

# A damaged event is counted and moves nothing.
_DAMAGED = envelope.Record("unreadable", 0, "", "", "", None, AccountOpened())


class Poster:
    name = READER

    def __init__(self, log: Log) -> None:
        self._log = log

    def digest(self, batch: Batch) -> Sequence[Command]:
        keys, lists = ledger_keys(batch.keys.shard), Additions(batch.keys.shard)
        records = [(position, legible(raw) or _DAMAGED) for position, raw in batch.lines]
        journal = Journal(self._load(keys.books, {r.history for _, r in records}, read_book))
        for position, record in records:
            journal.post(position, record)
            if (kind := type(record.data)) in transfers.LISTED:
                transfers.enter(lists, position, record)
            elif kind in actions.LISTED:
                actions.enter(lists, position, record)
        for position, hand in journal.hands:
            feed.enter(lists, position, hand)
        return [
            *self._books(keys, journal),
            *self._totals(keys, journal),
            *self._wins(keys, journal),
            *lists.writes(),
        ]

    def _books(self, keys: LedgerKeys, journal: Journal) -> list[Command]:
        writes = set_fields(
            keys.books, {name: encode(book) for name, book in journal.books.items()}
        )
        ends = [day_end(history, book) for history, book in journal.day_ends]
        return [*writes, add_sorted(keys.day_ends, ends)] if ends else writes

    def _totals(self, keys: LedgerKeys, journal: Journal) -> list[Command]:
        added = journal.totals()
        stored = self._load(keys.totals, added, read_totals)
        sums = {span: total_by_table((stored[span], added[span])) for span in added}
        return set_fields(keys.totals, {span: encode(totals) for span, totals in sums.items()})

    def _wins(self, keys: LedgerKeys, journal: Journal) -> list[Command]:
        added = journal.wins()
        stored = self._load(keys.wins, added, read_wins)
        best = {span: largest(stored[span] + added[span]) for span in added}
        return set_fields(
            keys.wins, {s: encode(wins) for s, wins in best.items() if wins != stored[s]}
        )

    def _load(
        self, key: str, fields: Iterable[str], read: Callable[[bytes | None], T]
    ) -> dict[str, T]:
        names = list(fields)
        values = self._log.connection.call("HMGET", key, *names) if names else []
        return dict(zip(names, map(read, values), strict=True))
