"""Lists of events by time, across all shards, read from any point at the cost of what is read.

Each shard keeps each list as a sorted set whose members all score 0, so that they sort as bytes.
A member is a *place* (time, shard, position) and then a note of what filters need. A place is
unique and never moves, so it serves as a page's cursor.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from service.adapters.log import Log
from service.adapters.redis.scripts import Command
from service.clock import Instant
from service.domain.events.records import Record, decode
from service.log.envelope import CorruptLog
from service.projections.ledger.layout import ledger_keys

PLACE_BYTES = 15
MOST_READ = 50_000
_MOST_AT_ONCE = 1000
_PUNCTUATION = str.maketrans("", "", "-T:.Z")

T = TypeVar("T")
Page = tuple[list[T], str | None]  # with the cursor of the next


@dataclass(frozen=True)
class Window:
    """From `start`, up to but not including `end`, and older than the place `after`."""

    start: Instant | None = None
    end: Instant | None = None
    after: bytes | None = None


class Additions:
    """What one batch adds to its shard's lists."""

    def __init__(self, shard: int) -> None:
        self._shard = shard
        self._members: defaultdict[str, list[bytes]] = defaultdict(list)

    def add(self, names: Iterable[str], at: Instant, position: int, note: bytes) -> None:
        member = _time(at) + self._shard.to_bytes(2) + position.to_bytes(5) + note
        for name in names:
            self._members[name].append(member)

    def writes(self) -> list[Command]:
        keys = ledger_keys(self._shard)
        return [add_sorted(keys.named(name), members) for name, members in self._members.items()]


def add_sorted(key: str, members: Iterable[bytes]) -> Command:
    return ("ZADD", key, *(part for member in members for part in (b"0", member)))


def newest_first(log: Log, names: Iterable[str], window: Window, wanted: int) -> Iterator[bytes]:
    """The members of these lists, merged. About `wanted` of them cost one round trip."""
    keys = [ledger_keys(shard).named(name) for name in names for shard in range(log.shards)]
    ends = [bound for bound in (window.end and _time(window.end), window.after) if bound]
    high = b"(" + min(ends) if ends else b"+"
    low = b"[" + _time(window.start) if window.start else b"-"
    count = min(2 * wanted // max(len(keys), 1) + 4, _MOST_AT_ONCE)
    heads = log.connection.run([_range(key, high, low, count) for key in keys])
    lists = (_continued(log, key, low, head, count) for key, head in zip(keys, heads, strict=True))
    return heapq.merge(*lists, reverse=True)


def note_of(member: bytes) -> bytes:
    return member[PLACE_BYTES:]


def filtered_page(
    members: Iterator[bytes], admits: Callable[[bytes], bool], limit: int
) -> Page[bytes]:
    """The members whose notes are admitted. A long search ends early, with a cursor."""
    found = []
    for read, member in enumerate(members, 1):
        if admits(note_of(member)):
            found.append(member)
        if len(found) == limit or read == MOST_READ:
            return found, member[:PLACE_BYTES].hex() if next(members, None) else None
    return found, None


def records_of(log: Log, members: Iterable[bytes]) -> list[Record]:
    places = [(int.from_bytes(m[8:10]), int.from_bytes(m[10:PLACE_BYTES])) for m in members]
    found = log.at(places)
    if None in found:
        raise CorruptLog("The ledger lists an event that the log lacks. Run `rebuild`.")
    return [decode(raw) for raw in found if raw]


def _continued(log: Log, key: str, low: bytes, members: list[bytes], count: int) -> Iterator[bytes]:
    yield from members
    while len(members) == count:
        count = min(4 * count, _MOST_AT_ONCE)
        members = log.connection.call(*_range(key, b"(" + members[-1], low, count))
        yield from members


def _range(key: str, high: bytes, low: bytes, count: int) -> Command:
    return "ZREVRANGEBYLEX", key, high, low, "LIMIT", 0, count


def _time(at: Instant) -> bytes:
    return int(at.translate(_PUNCTUATION)).to_bytes(8)
