"""Where each shard keeps its part of the ledger, and in what form.

A value that cannot be read counts as empty. The totals then no longer add up, so the damage shows
as a break, while posting and reports go on.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import msgspec

from service.adapters.log import IndexIncomplete
from service.adapters.redis.keys import keys_of
from service.domain.ledger.postings import Book, SettledHand
from service.domain.ledger.totals import ByTable
from service.projections.runner import REBUILDING

READER = "ledger"

T = TypeVar("T")


class LedgerKeys:
    def __init__(self, shard: int) -> None:
        self._keys = keys_of(shard)
        self.books = self.named("books")  # history: its Book
        self.totals = self.named("totals")  # span: its Totals by table
        self.wins = self.named("wins")  # span: its largest wins
        self.day_ends = self.named("day-ends")  # sorted "history day Book", for past days of play
        self.sweep = self._keys.view("reconciler", "sweep")  # what the last comparison found

    def named(self, name: str) -> str:
        return self._keys.view(READER, name)


@cache
def ledger_keys(shard: int) -> LedgerKeys:
    return LedgerKeys(shard)


def lenient(kind: Any, empty: Callable[[], T]) -> Callable[[bytes | None], T]:
    decode: Callable[[bytes], T] = msgspec.json.Decoder(kind).decode

    def read(stored: bytes | None) -> T:
        try:
            return decode(stored) if stored else empty()
        except ValueError:
            return empty()

    return read


read_book = lenient(Book, Book)
read_totals: Callable[[bytes | None], ByTable] = lenient(ByTable, dict)
read_wins: Callable[[bytes | None], list[SettledHand]] = lenient(list[SettledHand], list)


def check_whole(shard: int, build: bytes | None) -> None:
    """While `rebuild` discards a shard's ledger, what is left of it means nothing."""
    if build and build.startswith(REBUILDING):
        raise IndexIncomplete(shard)
