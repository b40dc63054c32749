"""Text that staff wrote is taken out of an event before its player sees it.

What is left no longer has the event's hash. So the line gains a last field, `redacted`: a note in
which the house signs that this line stands for the event with that hash. The player's chain stays
whole, and anyone who has the full log can prove a false note against the house.
"""

import re
from collections.abc import Iterable

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from service.domain.events.player import HandVoided, Transfer
from service.domain.events.records import Record, as_stored, decode, legible
from service.log.envelope import CorruptLog, encode, leaf_hash
from service.log.notes import InvalidNote, Signer, VerifierKey, open_note

_TITLE = "fortunes-tower redaction v1\n"
_NOTE = re.compile(_TITLE + r"([0-9a-f]{64})\n")
_FIELD = b',"redacted":'


class Redaction(Struct, frozen=True):
    """The `note` says that the line `shown` stands for the stored event whose hash is `leaf`."""

    shown: bytes
    leaf: bytes
    note: str

    def check(self, keys: Iterable[VerifierKey]) -> None:
        if open_note(self.note, keys) != _note_text(self.leaf, self.shown):
            raise InvalidNote("The redacted event is not the one that the house signed.")
        if not ((record := legible(self.shown)) and _staff_text(record)):
            raise InvalidNote("The redacted event is not one in which staff write text.")


def without_staff_text(record: Record) -> Record:
    """The record as its player may see it: the same one if staff wrote nothing in it."""
    if not (written := _staff_text(record)):
        return record
    stand_in = f"redacted-{record.seq}"  # with the seq, since a reference must stay unique
    event = replace(record.data, **dict.fromkeys(written, "redacted"))
    if isinstance(event, Transfer):
        event = replace(event, reference=stand_in)
        if getattr(event, "provider", None):
            event = replace(event, provider="redacted")
    # Without the command's id, a guess at the text cannot be tried against the event's hash. A void
    # must keep the id that it shares with its settlement.
    command = record.command if isinstance(event, HandVoided) else stand_in
    return replace(record, data=event, command=command, request=None)


def redact(raw: bytes, signer: Signer) -> bytes:
    """A stored line as its player may see it. An unreadable line is shown as empty."""
    try:
        record = decode(raw)
    except CorruptLog:
        return b""
    if not _staff_text(record):
        return raw
    shown = encode(as_stored(without_staff_text(record)))
    note = signer.sign(_note_text(leaf_hash(raw), shown))
    return shown[:-1] + _FIELD + msgspec.json.encode(note) + b"}"


def redaction_in(line: bytes) -> Redaction | None:
    """What a line says of its own redaction, unchecked. None if it is an event as stored."""
    start, _, field = line.rpartition(_FIELD)
    try:
        note = msgspec.json.decode(field.removesuffix(b"}"), type=str) if start else ""
    except ValueError:
        return None
    named = _NOTE.match(note)
    return Redaction(start + b"}", bytes.fromhex(named[1]), note) if named else None


def as_readable(line: bytes) -> tuple[bytes, bytes]:
    """Split a line of a player's own export into an event that decodes, and its claimed hash."""
    redaction = redaction_in(line)
    return (redaction.shown, redaction.leaf) if redaction else (line, leaf_hash(line))


def _staff_text(record: Record) -> list[str]:
    """The fields in which somebody other than the player wrote text."""
    event = record.data
    written = [name for name in event.staff_text if getattr(event, name, None) is not None]
    return written if record.actor != record.history else []


def _note_text(leaf: bytes, shown: bytes) -> str:
    return f"{_TITLE}{leaf.hex()}\n{leaf_hash(shown).hex()}\n"
