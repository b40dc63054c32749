"""C2SP signed notes under Ed25519 keys: the envelope of receipts and checkpoints."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import ClassVar, Self

from msgspec import Struct
from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey, VerifyKey

from service.refusals import InvalidValue

_SIGNATURE_MARK = "\N{EM DASH} "
NOTE_END = re.compile(f"(?:^{_SIGNATURE_MARK}.*\n)+", re.MULTILINE)


class InvalidLogKey(InvalidValue):
    """The text is not a signed-note verifier key."""


class InvalidNote(InvalidValue):
    """A signed note is malformed, or no known key signed it."""


class VerifierKey(Struct, frozen=True):
    """A public key. As text it is `name+id+key`."""

    name: str
    public: bytes

    signature_type: ClassVar[bytes] = b"\x01"  # plain Ed25519

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            name, _, encoded = text.strip().split("+", 2)
            key = cls(name, bytes(VerifyKey(b64decode(encoded, validate=True)[1:])))
            if str(key) == text.strip():
                return key
        except ValueError:
            pass
        raise InvalidLogKey("A log key reads name+8 hex digits+base64, and its parts must agree.")

    @property
    def id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + self.signature_type + self.public).digest()[:4]

    def __str__(self) -> str:
        encoded = b64encode(self.signature_type + self.public).decode()
        return f"{self.name}+{self.id.hex()}+{encoded}"


class Signer:
    def __init__(self, name: str, private: bytes) -> None:
        self._private = SigningKey(private)
        self.key = VerifierKey(name, bytes(self._private.verify_key))
        self._id = self.key.id  # hashed once, since every receipt needs it

    def sign(self, text: str) -> str:
        """A signed note that says `text`, which must end in a newline."""
        signature = self._private.sign(text.encode()).signature
        return f"{text}\n{signature_line(self.key.name, self._id, signature)}"


def signature_line(name: str, key_id: bytes, signature: bytes) -> str:
    return f"{_SIGNATURE_MARK}{name} {b64encode(key_id + signature).decode()}\n"


def text_of(note: str) -> str:
    """What a note says, whoever signed it."""
    return note.rpartition("\n\n")[0] + "\n"


def split_notes(text: str) -> Iterator[tuple[int, str]]:
    """Each note of a text that holds several, with the number of its first line."""
    start, line = 0, 1
    for end in NOTE_END.finditer(text):
        note = text[start : end.end()]
        yield line, note.lstrip("\ufeff\n")
        start, line = end.end(), line + note.count("\n")
    if start and text[start:]:
        yield line, text[start:]


def signatures_in(note: str) -> Iterator[tuple[str, bytes, bytes]]:
    """The key name, key id and signature of each signature line. None of them is checked."""
    for line in note.rpartition("\n\n")[2].splitlines():
        signer, _, encoded = line.rpartition(" ")
        try:
            signature = b64decode(encoded, validate=True)
        except ValueError:
            raise InvalidNote("The note's signature does not match its text.") from None
        if signer.startswith(_SIGNATURE_MARK):
            yield signer.removeprefix(_SIGNATURE_MARK), signature[:4], signature[4:]


def open_note(note: str, keys: Iterable[VerifierKey]) -> str:
    """The text of a note that one of `keys` signed. Signatures by other keys are passed over."""
    text, known = text_of(note), {(key.name, key.id): key for key in keys}
    for name, key_id, signature in signatures_in(note):
        if key := known.get((name, key_id)):
            try:
                VerifyKey(key.public).verify(text.encode(), signature)
            except (ValueError, BadSignatureError):
                raise InvalidNote("The note's signature does not match its text.") from None
            return text
    raise InvalidNote("The note is not signed by this store's log key.")
