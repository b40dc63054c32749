"""Read a stored line as a typed event. An unknown type or field is refused, never skipped."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Any, Literal, get_args

import msgspec
from msgspec import Struct

from service.domain.events.house import HouseEvent
from service.domain.events.player import PlayerEvent
from service.log import envelope
from service.log.envelope import FORMAT, CorruptLog, leaf_hash

Event = PlayerEvent | HouseEvent

# For annotations. Build one with `envelope.Record` or `envelope.Entry`: an alias is slow to call.
Record = envelope.Record[Event]
Entry = envelope.Entry[Event]


class ReaderTooOld(CorruptLog):
    """An event was written by a later version of the server."""


def decode(raw: bytes) -> Record:
    try:
        return _decode(raw)
    except (ValueError, RecursionError) as error:
        raise _unreadable(raw, error) from None


def decode_all(lines: Iterable[bytes]) -> list[Record] | None:
    """None if any is unreadable."""
    try:
        return list(map(_decode, lines))
    except (ValueError, RecursionError):
        return None


def read_entry(position: int, raw: bytes) -> Entry:
    return envelope.Entry(decode(raw), raw, leaf_hash(raw).hex(), position)


def legible(raw: bytes) -> Record | None:
    """None if the event is damaged, which the verifier reports. A later version's still raises."""
    try:
        return decode(raw)
    except ReaderTooOld:
        raise
    except CorruptLog:
        return None


def _unreadable(raw: bytes, error: Exception) -> CorruptLog:
    try:
        label = msgspec.json.decode(raw, type=_Label)
    except (ValueError, RecursionError):
        return CorruptLog(f"An event is unreadable: {error}.")
    if label.v != FORMAT or label.type not in _TYPES:
        unknown = f"an event of type {label.type!r} in format {label.v}"
    elif str(error).startswith("Object contains unknown field"):
        unknown = f"this {label.type} ({error})"
    else:
        return CorruptLog(f"An event is unreadable: {error}.")
    return ReaderTooOld(
        f"This version is too old to read {unknown}."
        " Upgrade it; if it is the latest, the event was changed."
    )


class _Label(Struct):
    v: int
    type: str


# One record class for each event type lets msgspec pick and check `data` in a single pass.
_TYPES = {
    event.__name__: msgspec.defstruct(
        event.__name__,
        [("v", Literal[1]), ("data", event)],
        bases=(envelope.Record,),
        tag=event.__name__,
        kw_only=True,
        omit_defaults=True,
        forbid_unknown_fields=True,
    )
    for event in get_args(Event)
}
_ANY_RECORD: Any = reduce(or_, _TYPES.values())
_decoder: msgspec.json.Decoder[Record] = msgspec.json.Decoder(_ANY_RECORD)
_decode = _decoder.decode
