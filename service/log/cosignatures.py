"""C2SP tlog-cosignature: a witness's dated statement that a checkpoint extends all it has seen."""

from collections.abc import Iterable
from typing import ClassVar

from msgspec import Struct
from nacl.exceptions import BadSignatureError
from nacl.signing import VerifyKey

from service.log.notes import InvalidNote, VerifierKey, signature_line, signatures_in, text_of

_TIME_BYTES = 8
_LAST_SECOND = 253_402_300_799  # of the year 9999: a later time cannot be written as a date


class WitnessKey(VerifierKey, frozen=True):
    signature_type: ClassVar[bytes] = b"\x04"  # timestamped Ed25519


class Cosignature(Struct, frozen=True):
    """A checked cosignature. `time` is in seconds since 1970, and `line` is as a note holds it."""

    witness: WitnessKey
    time: int
    line: str


def cosignatures_in(note: str, witnesses: Iterable[WitnessKey]) -> list[Cosignature]:
    """The note's cosignatures by `witnesses`. A false one raises InvalidNote."""
    text, known = text_of(note), {(key.name, key.id): key for key in witnesses}
    return [
        _checked(text, key, signature)
        for name, key_id, signature in signatures_in(note)
        if (key := known.get((name, key_id)))
    ]


def signed_as_origin(note: str, keys: Iterable[VerifierKey]) -> str:
    """A checkpoint that also carries its signature under a key named after its origin.

    C2SP names a log's key after its origin, whereas a store has one key for all its shards. An
    Ed25519 signature does not cover the key's name, so renaming it needs no secret.
    """
    origin, known = note.partition("\n")[0], {(key.name, key.id): key for key in keys}
    return note + "".join(
        signature_line(origin, VerifierKey(origin, key.public).id, signature)
        for name, key_id, signature in signatures_in(note)
        if (key := known.get((name, key_id)))
    )


def split_cosigned(note: str) -> tuple[str, dict[str, str]]:
    """The checkpoint as the store signed it, and the witnesses' lines by key name and id."""
    origin = note.partition("\n")[0]
    store_key_name = origin.rsplit("/", 2)[0]
    signed, others = f"{text_of(note)}\n", {}
    for name, key_id, signature in signatures_in(note):
        line = signature_line(name, key_id, signature)
        if name == store_key_name:
            signed += line
        elif name != origin:
            others[f"{name}+{key_id.hex()}"] = line
    return signed, others


def _checked(text: str, key: WitnessKey, signature: bytes) -> Cosignature:
    time = int.from_bytes(signature[:_TIME_BYTES])
    message = f"cosignature/v1\ntime {time}\n{text}"
    try:
        VerifyKey(key.public).verify(message.encode(), signature[_TIME_BYTES:])
    except (ValueError, BadSignatureError):
        raise InvalidNote(f"The cosignature of {key.name} does not match the note.") from None
    if not 0 < time <= _LAST_SECOND:
        raise InvalidNote(f"The cosignature of {key.name} has no usable time.")
    return Cosignature(key, time, signature_line(key.name, key.id, signature))
