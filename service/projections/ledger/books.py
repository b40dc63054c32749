"""The ledger's tables: each player's book, and each day's largest wins.

Every shard has rows of its own, so that workers on different shards never wait for each other.
A book that cannot be read counts as empty. The totals then no longer add up, so the damage shows
as a break, while posting and reports go on.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec
from msgspec.structs import asdict
from sqlalchemy import Index, LargeBinary, bindparam, case, select

from service.domain.ledger.period import Period
from service.domain.ledger.postings import LARGEST_WINS, Book, SettledHand, largest
from service.domain.markets import Market, Selection, account_market
from service.store.database.connection import Database, Upsert, Write
from service.store.database.markets import among, market_columns, market_of, selected
from service.store.database.schema import Name, Whole, column, key, sharded_table, storable

Wins = dict[tuple[Market, str], list[SettledHand]]  # by market and day

BOOKS = sharded_table(
    "books",
    key("history", Name),
    column("day", Name),
    column("owed", Whole),
    column("book", LargeBinary),
    *market_columns(),
    Index("books_by_history", "history"),
    Index("books_by_brand", "brand", "history"),
)
DAY_ENDS = sharded_table(  # each book as it stood at the end of each earlier day of play
    "day_end_books",
    key("history", Name),
    key("day", Name),
    column("owed", Whole),
    column("book", LargeBinary),
)
WINS = sharded_table(
    "largest_wins",
    key("day", Name),
    *market_columns(primary_key=True),
    column("largest", Whole),
    column("hands", LargeBinary),
    Index("largest_wins_by_day", "day", "largest"),
    Index("largest_wins_by_brand", "brand", "day", "currency", "largest"),
)
TABLES = (BOOKS, DAY_ENDS, WINS)

_b, _d, _w = (table.c for table in TABLES)
_DAY_END = (
    select(_d.book)
    .filter_by(shard=bindparam("shard"), history=bindparam("history"))
    .where(_d.day < bindparam("day"))
    .order_by(_d.day.desc())
    .limit(1)
)
_BEST_DAYS = (
    select(_w.largest)
    .where(_w.day >= bindparam("first"), _w.day <= bindparam("last"))
    .order_by(_w.largest.desc())
)
_TENTH_WIN = _BEST_DAYS.offset(LARGEST_WINS - 1).limit(1)
_WINS_FROM = _BEST_DAYS.with_only_columns(_w.hands).where(_w.largest >= bindparam("least"))
_decode_book = msgspec.json.Decoder(Book).decode
_decode_wins = msgspec.json.Decoder(list[SettledHand]).decode


def load_books(database: Database, shard: int, histories: Iterable[str]) -> dict[str, Book]:
    """These histories' books. One that has no book yet gets an empty one."""
    wanted = list(histories)
    stored = {row.history: row.book for row in database.find(BOOKS, shard=shard, history=wanted)}
    return {history: _book(stored.get(storable(history), b"")) for history in wanted}


def all_books(database: Database, shard: int) -> Iterator[dict[str, Book]]:
    """A shard's books by history, a page at a time."""
    for page in database.pages(BOOKS, shard=shard):
        yield {row.history: _book(row.book) for row in page}


def book_before(database: Database, shard: int, history: str, day: str) -> Book:
    """The book at the end of the last day of play before `day`, if a later day has begun."""
    rows = database.read(_DAY_END, shard=shard, history=history, day=day)
    return _book(rows[0].book if rows else b"")


def owed_at_end(
    database: Database, selection: Selection, day: str, after: str, limit: int, most_searched: int
) -> tuple[list[tuple[str, Book]], str | None]:
    """The books after the history `after` that are owed anything, as they stood when `day` ended.

    Also gives the history to go on from. One search is bounded, so it may find few or none.
    """

    def then(name: str) -> Any:
        own = select(_d[name]).where(_d.shard == _b.shard, _d.history == _b.history, _d.day <= day)
        earlier = own.order_by(_d.day.desc()).limit(1).scalar_subquery()
        return case((_b.day <= day, _b[name]), else_=earlier)

    query = (
        select(_b.history)
        .where(_b.history > after, *selected(BOOKS, selection))
        .order_by(_b.history)
    )
    far = database.read(query.offset(most_searched // 2).limit(1))  # each has a day's end too
    query = query.where(then("owed") != 0, *(_b.history <= row.history for row in far))
    rows = database.read(query.add_columns(then("book")).limit(limit + 1))
    last = rows[limit - 1 : limit] if len(rows) > limit else far
    return [(history, _book(book)) for history, book in rows[:limit]], last[0][0] if last else None


def saved_books(
    shard: int, home: Market, books: Mapping[str, Book], day_ends: Iterable[tuple[str, Book]]
) -> list[Write]:
    def row(history: str, book: Book) -> dict[str, Any]:
        searched = {"day": book.day, "owed": book.totals.liability}
        return {"shard": shard, "history": history, "book": msgspec.json.encode(book), **searched}

    latest = [
        row(history, book) | asdict(account_market(home, book.opened))
        for history, book in books.items()
    ]
    return [Upsert(BOOKS, latest), Upsert(DAY_ENDS, [row(*each) for each in day_ends])]


def largest_wins(database: Database, selection: Selection, period: Period) -> list[SettledHand]:
    """The period's ten largest wins. Only the rows that can hold one of them are read."""
    days = {"first": str(period.first), "last": str(period.last)}
    tests = selected(WINS, selection)
    tenth = database.read(_TENTH_WIN.where(*tests), **days)
    rows = database.read(_WINS_FROM.where(*tests), **days, least=tenth[0].largest if tenth else 0)
    return largest(win for (hands,) in rows for win in _decode_wins(hands))


def added_wins(database: Database, shard: int, added: Wins) -> Write:
    """The write that adds these wins to each day's largest."""
    markets, days = {market for market, _ in added}, {day for _, day in added}
    found = database.find(WINS, shard=shard, day=days, **among(markets))
    stored = {(market_of(row), row.day): _decode_wins(row.hands) for row in found}
    rows = [
        {"shard": shard, "day": day, "largest": best[0].payout, "hands": msgspec.json.encode(best)}
        | asdict(market)
        for (market, day), wins in added.items()
        if (best := largest(stored.get((market, day), []) + wins)) != stored.get((market, day))
    ]
    return Upsert(WINS, rows)


def _book(stored: bytes) -> Book:
    try:
        return _decode_book(stored)
    except (ValueError, TypeError):
        return Book()
