"""Events as bytes. A record is encoded once; from then on only those bytes are hashed or copied."""

import zlib
from collections.abc import Iterable
from functools import reduce
from hashlib import sha256
from operator import or_
from typing import Any, Literal, get_args

import msgspec
from msgspec import Struct

from service.clock import Instant
from service.house.events import HouseEvent
from service.player.events import PlayerEvent
from service.refusals import Unavailable

FORMAT = 1
HOUSE = "house"
PLAYER = "player:"

Event = PlayerEvent | HouseEvent

_LEAF = sha256(b"\x00")


class CorruptLog(Unavailable):
    """A stored event is unreadable, missing or out of its chain."""


class ReaderTooOld(CorruptLog):
    """An event was written by a later version of the server."""


class Record(Struct, frozen=True, gc=False):
    history: str
    seq: int
    at: Instant
    command: str
    actor: str
    prev: str | None
    data: Event
    request: str | None = None

    @property
    def type(self) -> str:
        return self.data.__class__.__name__


class Entry(Struct, frozen=True, gc=False):
    """A record with its exact bytes, their hex hash, and its place in its shard (0 if unstored)."""

    record: Record
    raw: bytes
    hash: str
    position: int = 0


class Head(Struct, frozen=True, gc=False):
    """Where a history ends."""

    seq: int = 0
    hash: str | None = None
    at: str = ""


class Origin(Struct, frozen=True):
    """Which command wrote an event. Only one with an idempotency key has a `request`."""

    actor: str
    command: str
    request: str | None = None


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


def head_of(entry: Entry) -> Head:
    return Head(entry.record.seq, entry.hash, entry.record.at)


def seal(
    history: str, head: Head, at: Instant, origin: Origin, events: Iterable[Event]
) -> list[Entry]:
    """Chain one command's events onto `head`."""
    entries = []
    prev, request = head.hash, origin.request
    for seq, event in enumerate(events, head.seq + 1):
        record = Record(history, seq, at, origin.command, origin.actor, prev, event, request)
        raw = encode(record)
        prev, request = leaf_hash(raw).hex(), None
        entries.append(Entry(record, raw, prev))
    return entries


def encode(record: Record) -> bytes:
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


def decode(raw: bytes) -> Record:
    try:
        return _decode(raw)
    except (ValueError, RecursionError) as error:
        raise _unreadable(raw, error) from None


def read_entry(position: int, raw: bytes) -> Entry:
    return Entry(decode(raw), raw, leaf_hash(raw).hex(), position)


def check_link(head: Head, record: Record) -> None:
    """Raise unless `record` is the one that follows `head`."""
    if record.seq != head.seq + 1:
        raise CorruptLog(f"{record.history} has event {record.seq} where {head.seq + 1} belongs.")
    if record.prev != head.hash:
        raise CorruptLog(
            f"Event {record.seq} of {record.history} does not carry the hash of the one before it:"
            " one of the two was changed."
        )


def _unreadable(raw: bytes, error: Exception) -> CorruptLog:
    try:
        label = msgspec.json.decode(raw, type=_Label)
    except (ValueError, RecursionError):
        label = None
    if label and (label.v != FORMAT or label.type not in _TYPES):
        return ReaderTooOld(
            f"This version is too old to read an event of type {label.type!r} in format {label.v}."
            " Upgrade it; if it is the latest, the event was changed."
        )
    return CorruptLog(f"An event is unreadable: {error}.")


class _Label(Struct):
    v: int
    type: str


# One record class for each event type lets msgspec pick and check `data` in a single pass.
_TYPES = {
    event.__name__: msgspec.defstruct(
        event.__name__,
        [("v", Literal[1]), ("data", event)],
        bases=(Record,),
        tag=event.__name__,
        kw_only=True,
    )
    for event in get_args(Event)
}
_ANY_RECORD: Any = reduce(or_, _TYPES.values())
_decoder: msgspec.json.Decoder[Record] = msgspec.json.Decoder(_ANY_RECORD)
_decode = _decoder.decode
