"""One player's part of the ledger at any point of their history.

A book is taken from the nearest stored one before that point and posted on from the log, so it is
right however far behind the ledger's reader is, and costs a day's events at most once it is not.
"""

from collections.abc import Iterator
from itertools import islice, takewhile

from msgspec.json import encode

from service.adapters.log import Log
from service.clock import Instant, day_of
from service.domain.events.records import Record
from service.domain.ledger.postings import Book, Posting, post
from service.projections.ledger.layout import ledger_keys, read_book

_PAGE = 200


def day_end(history: str, book: Book) -> bytes:
    return f"{history} {book.day} ".encode() + encode(book)


def book_before(log: Log, history: str, at: Instant, last_seq: int) -> Book:
    """After every event before the instant `at`, as far as the event `last_seq`."""
    book = _stored_before(log, history, day_of(at), last_seq)
    for record in takewhile(lambda r: r.at < at, _records(log, history, book.seq, last_seq)):
        post(book, record)
    return book


def book_at(log: Log, history: str, seq: int) -> Book:
    day = day_of(log.read(history, [seq])[0].record.at)
    return posted_on(log, history, _stored_before(log, history, day, seq), seq)


def posted_on(log: Log, history: str, book: Book, seq: int) -> Book:
    """A copy of `book`, brought up to the event `seq`."""
    book = book.copy()
    for record in _records(log, history, book.seq, seq):
        post(book, record)
    return book


def postings(log: Log, history: str, book: Book, last_seq: int) -> Iterator[tuple[Record, Posting]]:
    """Each later event that moves gold. `book` is brought up to each before it is given."""
    for record in _records(log, history, book.seq, last_seq):
        if posting := post(book, record):
            yield record, posting


def _records(log: Log, history: str, after: int, last: int) -> Iterator[Record]:
    entries = log.follow(history, after, min(last - after, _PAGE))
    return (entry.record for entry in islice(entries, max(last - after, 0)))


def _stored_before(log: Log, history: str, day: str, last_seq: int) -> Book:
    keys = ledger_keys(log.keys(history).shard)
    latest, ends = log.connection.run(
        [
            ("HGET", keys.books, history),
            ("ZREVRANGEBYLEX", keys.day_ends, f"({history} {day}", f"({history} ", "LIMIT", 0, 1),
        ]
    )
    books = map(read_book, [latest, *(end.split(b" ", 2)[2] for end in ends)])
    return next((book for book in books if book.day < day and book.seq <= last_seq), Book())
