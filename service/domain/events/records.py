"""The codec between events and stored lines. An unknown type or field is refused, never skipped.

An event is stored under its class's name, unless `_FORMS` says otherwise. No other module knows
those other names.
"""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Any, Literal, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, fields, replace

from service.clock import Instant
from service.domain.events.declaration import StoredEvent
from service.domain.events.house import HouseEvent
from service.domain.events.player import AccountOpened, BetPlaced, HandSettled, PlayerEvent
from service.log import envelope
from service.log.envelope import FORMAT, CorruptLog, Head, Origin, leaf_hash

Event = PlayerEvent | HouseEvent

# For annotations. Build one with `envelope.Record` or `envelope.Entry`: an alias is slow to call.
Record = envelope.Record[Event]
Entry = envelope.Entry[Event]


class ReaderTooOld(CorruptLog):
    """An event was written by a later version of the server."""


class _Form:
    """One of the ways in which a type of event is stored.

    The stored name stands for the `implied` values, so a line leaves those fields out. A line must
    have the `required` fields, although they are optional in the type.
    """

    def __init__(
        self, kind: type[Event], implied: dict[str, Any], required: dict[str, type]
    ) -> None:
        self.kind, self._implied = kind, implied
        # Setting these back to their defaults keeps them out of a line.
        self.unwritten = {
            field.name: field.default
            for field in fields(kind)
            if implied.get(field.name, field.default) != field.default
        }
        stored = [
            (name, required[name]) if name in required else (name, field.type, field.default)
            for field in fields(kind)
            if (name := field.name) not in implied
        ]
        self.data = msgspec.defstruct(kind.__name__, stored, bases=(StoredEvent,), kw_only=True)

    def fits(self, event: Event) -> bool:
        return self._implied.items() <= asdict(event).items()

    def read(self, data: Struct) -> Event:
        return self.kind(**asdict(data), **self._implied)


# An event that does not fit the form of its own name takes the one that starts with `Seamless`.
_FORMS = {
    "AccountOpened": _Form(AccountOpened, {"seamless": False}, {}),
    "SeamlessAccountOpened": _Form(AccountOpened, {"seamless": True}, {}),
    "BetPlaced": _Form(BetPlaced, {"debit": None, "balance": None}, {}),
    "SeamlessBetPlaced": _Form(BetPlaced, {}, {"debit": str, "balance": int}),
    "HandSettled": _Form(HandSettled, {"debit": None, "credit": None}, {}),
    "SeamlessHandSettled": _Form(HandSettled, {}, {"debit": str, "credit": str}),
}

# Every name that a line's `type` may have, and the type of event that it is read as.
STORED_TYPES: dict[str, type[Event]] = {kind.__name__: kind for kind in get_args(Event)} | {
    name: form.kind for name, form in _FORMS.items()
}
# The types that use up ids. Most events are of other types, which a verifier then need not ask.
HAS_UNIQUE_IDS = {kind for kind in get_args(Event) if kind.unique_ids is not StoredEvent.unique_ids}


def seal(
    history: str, head: Head, at: Instant, origin: Origin, events: Iterable[Event]
) -> list[Entry]:
    """Chain one command's events onto `head`."""
    entries = []
    prev, request = head.hash, origin.request
    for seq, event in enumerate(events, head.seq + 1):
        record = _RECORDS[stored_name(event)](
            history, seq, at, origin.command, origin.actor, prev, request, v=FORMAT, data=event
        )
        raw = envelope.encode(as_stored(record))
        prev, request = leaf_hash(raw).hex(), None
        entries.append(envelope.Entry(record, raw, prev))
    return entries


def stored_name(event: Event) -> str:
    name = type(event).__name__
    form = _FORMS.get(name)
    return name if form is None or form.fits(event) else f"Seamless{name}"


def as_stored(record: Record) -> Record:
    """The record as it is encoded: its `data` leaves out what its stored name says."""
    form = _FORMS.get(record.type)
    if form and form.unwritten:
        return replace(record, data=replace(record.data, **form.unwritten))
    return record


def decode(raw: bytes) -> Record:
    try:
        record = _decoder.decode(raw)
    except (ValueError, RecursionError) as error:
        raise _unreadable(raw, error) from None
    form = _FORMS.get(record.type)
    return replace(record, data=form.read(record.data)) if form else record


def read_entry(position: int, raw: bytes) -> Entry:
    return envelope.Entry(decode(raw), raw, leaf_hash(raw).hex(), position)


def legible(raw: bytes) -> Record | None:
    """The decoded event, or None if it is damaged. It raises if a later version wrote it."""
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
    if label.v != FORMAT or label.type not in STORED_TYPES:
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


# One record class for each stored name lets msgspec pick and check `data` in a single pass.
_RECORDS: dict[str, Any] = {
    name: msgspec.defstruct(
        name,
        [("v", Literal[1]), ("data", _FORMS[name].data if name in _FORMS else kind)],
        bases=(envelope.Record,),
        namespace={"type": name},
        tag=name,
        kw_only=True,
        omit_defaults=True,
        forbid_unknown_fields=True,
    )
    for name, kind in STORED_TYPES.items()
}
_decoder: msgspec.json.Decoder[Record] = msgspec.json.Decoder(reduce(or_, _RECORDS.values()))
