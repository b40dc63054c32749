"""Compare some shards' ledger with the live balances, with the log, and with itself."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from service.domain.ledger.breaks import Break, BreakKind
from service.domain.ledger.postings import Book
from service.domain.ledger.reconciliation import (
    balance_break,
    cache_break,
    count_break,
    holdings,
    ledger_break,
    return_breaks,
    totals_break,
)
from service.domain.ledger.totals import Totals
from service.domain.markets import Market, account_market
from service.domain.player.state import Player
from service.log.envelope import HOUSE, CorruptLog, history_of, player_of
from service.projections.histories.reading import load_player
from service.projections.ledger import books as ledger
from service.projections.ledger import totals
from service.projections.ledger.projection import Ledger
from service.projections.ledger.reading import posted_on
from service.store.database import cursors
from service.store.database.connection import Database
from service.store.log import Log
from service.store.redis.keys import keys_of
from service.store.redis.snapshots import snapshots_of
from service.store.tampering import hold_rolled_back


def compare_balances(log: Log, shards: range, home: Market) -> list[Break]:
    """Compare the ledger's books with the players' snapshots, a page at a time to save memory."""
    if 0 in shards:
        _check_house(log)
    breaks = [
        found
        for shard in shards
        for player_id, book, snapshot in _with_snapshots(log, shard)
        for found in _compare(log, player_id, book, snapshot, home)
    ]
    books_sound = all(each.kind is not BreakKind.LEDGER_DIFFERS for each in breaks)
    balances = (_trial_balance(log.database, shard, books_sound, home) for shard in shards)
    return [*breaks, *chain.from_iterable(balances)]


def _check_house(log: Log) -> None:
    seq = ledger.load_books(log.database, 0, [HOUSE])[HOUSE].seq
    if seq and not log.lines(HOUSE, [(seq, seq)]):
        hold_rolled_back(log, HOUSE)


def _with_snapshots(log: Log, shard: int) -> Iterator[tuple[str, Book, Player | None]]:
    for page in ledger.all_books(log.database, shard):
        if books := {player: page[history] for history in page if (player := player_of(history))}:
            snapshots = snapshots_of(log.streams, keys_of(shard), list(books))
            yield from zip(books, books.values(), snapshots, strict=True)


def _compare(
    log: Log, player_id: str, book: Book, snapshot: Player | None, home: Market
) -> list[Break]:
    """Compare a book with the snapshot, after posting to the book any events that it lacks."""
    try:
        player = snapshot
        if player is None or player.head.seq < book.seq:
            player, _ = load_player(log, player_id)
        if player.head.seq < book.seq:
            hold_rolled_back(log, history_of(player_id))
            return []
        now = posted_on(log, history_of(player_id), book, player.head.seq)
        agree = now.totals.holdings == holdings(player)
        differences = [] if agree else _ask_the_log(log, player_id, book, home)
        return [*differences, *return_breaks(player, home.money)]
    except CorruptLog as error:
        detail = f"The balances cannot be compared. {error}"
        return [Break(BreakKind.BALANCE_DIFFERS, 0, detail, player_id)]


def _ask_the_log(log: Log, player_id: str, posted: Book, home: Market) -> list[Break]:
    """Find whether the book or the snapshot is wrong, by posting the player's whole history."""
    history = history_of(player_id)
    player, _ = load_player(log, player_id)
    logged = posted_on(log, history, Book(), posted.seq)
    money = account_market(home, player).money
    found = (
        ledger_break(player_id, posted, logged, money),
        balance_break(player, posted_on(log, history, logged, player.head.seq), money),
    )
    return [each for each in found if each]


def _trial_balance(database: Database, shard: int, books_sound: bool, home: Market) -> list[Break]:
    """Check a shard's totals. They are set against the books only if those are `books_sound`."""
    posted, players = 0, defaultdict[Market, Totals](Totals)
    with database.snapshot():
        counted = cursors.positions(database, Ledger.name)[shard]
        days, cached = totals.quarters_by_day(database, shard), totals.load_days(database, shard)
        for page in ledger.all_books(database, shard):
            for book in page.values():
                posted += book.seq
                players[account_market(home, book.opened)] += book.totals
    found = (
        (totals_break(shard, days[market], players[market], market) if books_sound else None)
        or cache_break(shard, cached[market], days[market], market)
        for market in sorted({*players, *days, *cached})
    )
    miscounted = count_break(shard, posted, counted)
    return [miscounted] if miscounted else [each for each in found if each]
