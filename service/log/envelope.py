"""The envelope of every event. It is encoded once, and only those bytes are hashed or copied."""

import re
import zlib
from collections.abc import Iterable
from hashlib import sha256
from typing import ClassVar, Generic, TypeVar

import msgspec
from msgspec import Struct

from service.clock import Instant
from service.refusals import Unavailable

FORMAT = 1
HOUSE = "house"
PLAYER = "player:"

Data = TypeVar("Data", covariant=True)  # an event's own fields, which this package does not know

Line = tuple[int, bytes]  # a position in a shard, and the bytes stored there

_LABEL = re.compile(rb'"(?:command|at)":"([^"]{1,64})"')
_LEAF = sha256(b"\x00")


class CorruptLog(Unavailable):
    """A stored event is unreadable, missing or out of its chain."""


class Record(Struct, Generic[Data], frozen=True, gc=False):
    """A decoded event: its envelope, and in `data` the event's own fields."""

    history: str
    seq: int
    at: Instant
    command: str
    actor: str
    prev: str | None
    data: Data
    request: str | None = None

    type: ClassVar[str] = ""  # the stored name. The codec has a subclass for each.


class Entry(Struct, Generic[Data], frozen=True, gc=False):
    """A record with its exact bytes, their hex hash, and its place in its shard (0 if unstored)."""

    record: Record[Data]
    raw: bytes
    hash: str
    position: int = 0


class Head(Struct, frozen=True, gc=False):
    """The last event of a history. An empty history has the defaults."""

    seq: int = 0
    hash: str | None = None
    at: str = ""


class Origin(Struct, frozen=True):
    """The command that writes some events, and who gave it."""

    actor: str
    command: str
    request: str | None = None  # the command's fingerprint, if it had an idempotency key


def history_of(player: str) -> str:
    return PLAYER + player


def player_of(history: str) -> str | None:
    return history.removeprefix(PLAYER) if history.startswith(PLAYER) else None


def shard_of(history: str, shards: int) -> int:
    return 0 if history == HOUSE else zlib.crc32(history.removeprefix(PLAYER).encode()) % shards


def leaf_hash(raw: bytes) -> bytes:
    """The RFC 9162 leaf hash, which serves both the history's chain and the shard's tree."""
    leaf = _LEAF.copy()  # a quarter faster than starting a new hash
    leaf.update(raw)
    return leaf.digest()


def leaf_hashes(lines: Iterable[bytes]) -> list[bytes]:
    """The `leaf_hash` of each line. It is spelled out here, for speed."""
    return [sha256(b"\x00" + line).digest() for line in lines]


def head_of(entry: Entry[object]) -> Head:
    return Head(entry.record.seq, entry.hash, entry.record.at)


def encode(record: Record[object]) -> bytes:
    return msgspec.json.encode(
        {
            "v": FORMAT,
            "history": record.history,
            "seq": record.seq,
            "at": record.at,
            "type": record.type,
            "command": record.command,
            **({"request": record.request} if record.request else {}),
            "actor": record.actor,
            "prev": record.prev,
            "data": record.data,
        }
    )


def check_link(head: Head, record: Record[object]) -> None:
    """Raise unless `record` is the one that follows `head`."""
    if record.seq != head.seq + 1:
        raise CorruptLog(f"{record.history} has event {record.seq} where {head.seq + 1} belongs.")
    if record.prev != head.hash:
        raise CorruptLog(
            f"Event {record.seq} of {record.history} does not carry the hash of the one before it:"
            " one of the two was changed."
        )


def command_of(raw: bytes) -> bytes:
    """The id of the command that wrote an event, found without decoding the event."""
    return raw.partition(b'"command":"')[2].partition(b'"')[0]


def distinguishing_text(raw: bytes, other: bytes) -> str:
    """An event's time or command id, whichever the `other` event lacks."""
    own = (text for text in _LABEL.findall(raw) if text not in other)
    return next(own, b"").decode(errors="replace")
