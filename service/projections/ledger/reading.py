"""One player's part of the ledger at any point of their history.

A book is taken from the nearest stored one before that point and posted on from the log, so it is
right however far behind the ledger is. With the ledger up to date, at most a day's events are
posted.
"""

from collections.abc import Iterator
from itertools import islice, takewhile

from service.clock import Instant, local_day
from service.domain.events.records import Record
from service.domain.ledger.postings import Book, Posting, post
from service.projections.ledger import books
from service.store.log import Log

_PAGE = 200


def book_before(log: Log, history: str, at: Instant, last_seq: int) -> Book:
    """The book after every event before the instant `at`, as far as the event `last_seq`."""
    book = _stored_before(log, history, at, last_seq)
    for record in takewhile(lambda r: r.at < at, _records(log, history, book.seq, last_seq)):
        post(book, record)
    return book


def book_at(log: Log, history: str, seq: int) -> Book:
    at = log.read(history, [seq])[0].record.at
    return posted_on(log, history, _stored_before(log, history, at, seq), seq)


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


def _stored_before(log: Log, history: str, at: Instant, last_seq: int) -> Book:
    shard = log.keys(history).shard
    latest = books.load_books(log.database, shard, [history])[history]
    day = local_day(at, latest.opened.time_zone)
    if latest.day < day and latest.seq <= last_seq:
        return latest
    earlier = books.book_before(log.database, shard, history, day)
    return earlier if earlier.seq <= last_seq else Book()
