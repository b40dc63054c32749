"""One shard's whole ledger as of one moment, and its comparison with the live balances."""

from collections.abc import Iterator
from dataclasses import dataclass

from service.adapters.log import Log
from service.adapters.redis.keys import keys_of
from service.adapters.redis.scripts import Script
from service.adapters.snapshots import load_player, read_snapshot
from service.domain.ledger.breaks import Break, BreakKind
from service.domain.ledger.postings import Book
from service.domain.ledger.reconciliation import balance_break, holdings, ledger_break, total_breaks
from service.domain.ledger.totals import ByTable
from service.domain.player.state import Player
from service.log.envelope import CorruptLog, history_of, player_of
from service.projections.ledger.books import posted_on
from service.projections.ledger.layout import (
    READER,
    check_whole,
    ledger_keys,
    read_book,
    read_totals,
)
from service.projections.runner import cursor_key

_LEDGER = Script("ledger")
_PLAYERS_AT_ONCE = 500


@dataclass(frozen=True)
class ShardLedger:
    shard: int
    counted: int
    spans: dict[str, ByTable]
    books: dict[str, Book]


def read_shard(log: Log, shard: int) -> ShardLedger:
    keys = ledger_keys(shard)
    names = [cursor_key(READER, shard), keys.totals, keys.books, keys_of(shard).build]
    counted, spans, books, build = log.connection.script(_LEDGER, names, [])
    check_whole(shard, build)
    return ShardLedger(
        shard,
        counted,
        dict(zip(map(bytes.decode, spans[::2]), map(read_totals, spans[1::2]), strict=True)),
        dict(zip(map(bytes.decode, books[::2]), map(read_book, books[1::2]), strict=True)),
    )


def reconcile_shard(log: Log, ledger: ShardLedger) -> list[Break]:
    books, breaks = dict(ledger.books), []
    for player_id, snapshot in _snapshots(log, ledger):
        history = history_of(player_id)
        try:
            if not (snapshot and _agrees(log, books[history], snapshot)):
                books[history], found = _ask_the_log(log, player_id, books[history])
                breaks += found
        except CorruptLog as error:
            detail = f"The balances cannot be compared. {error}"
            breaks.append(Break(BreakKind.BALANCE_DIFFERS, 0, detail, player_id))
    return breaks + total_breaks(ledger.shard, ledger.counted, ledger.spans, [*books.values()])


def _snapshots(log: Log, ledger: ShardLedger) -> Iterator[tuple[str, Player | None]]:
    key, ids = keys_of(ledger.shard).snapshots, [*filter(None, map(player_of, ledger.books))]
    for start in range(0, len(ids), _PLAYERS_AT_ONCE):
        some = ids[start : start + _PLAYERS_AT_ONCE]
        stored = log.connection.call("HMGET", key, *map(history_of, some))
        yield from zip(some, (read_snapshot(each or b"") for each in stored), strict=True)


def _agrees(log: Log, book: Book, player: Player) -> bool:
    """At one seq: the book is first posted on over whatever was played since it was read."""
    if player.head.seq > book.seq:
        book = posted_on(log, history_of(player.id), book, player.head.seq)
    return book.totals.holdings == holdings(player)


def _ask_the_log(log: Log, player_id: str, posted: Book) -> tuple[Book, list[Break]]:
    """The player's whole history says what their book should be, and which side is wrong."""
    history = history_of(player_id)
    player, _ = load_player(log, player_id)
    logged = posted_on(log, history, Book(), posted.seq)
    found = (
        ledger_break(player_id, posted, logged),
        balance_break(player, posted_on(log, history, logged, player.head.seq)),
    )
    return logged, [each for each in found if each]
