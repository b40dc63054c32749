"""C2SP signed notes under Ed25519 keys: the envelope of receipts and checkpoints."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from hashlib import sha256

from msgspec import Struct
from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey, VerifyKey

from service.refusals import InvalidValue

_ED25519 = b"\x01"
_SIGNATURE_MARK = "\N{EM DASH} "


class InvalidLogKey(InvalidValue):
    """The text is not a signed-note verifier key."""


class InvalidNote(InvalidValue):
    """A signed note is malformed, or no known key signed it."""


class VerifierKey(Struct, frozen=True):
    """A public key. As text it is `name+id+key`."""

    name: str
    public: bytes

    @classmethod
    def parse(cls, text: str) -> "VerifierKey":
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
        return sha256(self.name.encode() + b"\n" + _ED25519 + self.public).digest()[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{b64encode(_ED25519 + self.public).decode()}"


class Signer:
    def __init__(self, name: str, private: bytes) -> None:
        self._private = SigningKey(private)
        self.key = VerifierKey(name, bytes(self._private.verify_key))
        self._id = self.key.id

    def sign(self, text: str) -> str:
        """The note of `text`, which must end in a newline."""
        signature = self._id + self._private.sign(text.encode()).signature
        return f"{text}\n{_SIGNATURE_MARK}{self.key.name} {b64encode(signature).decode()}\n"


def text_of(note: str) -> str:
    """What a note says, whoever signed it."""
    return note.rpartition("\n\n")[0] + "\n"


def open_note(note: str, keys: Iterable[VerifierKey]) -> str:
    """The text of a note that one of `keys` signed. Signatures by other keys are passed over."""
    text, signatures = text_of(note), note.rpartition("\n\n")[2]
    known = {(_SIGNATURE_MARK + key.name, key.id): key for key in keys}
    try:
        for line in signatures.splitlines():
            signer, _, encoded = line.rpartition(" ")
            signature = b64decode(encoded, validate=True)
            if key := known.get((signer, signature[:4])):
                VerifyKey(key.public).verify(text.encode(), signature[4:])
                return text
    except (ValueError, BadSignatureError):
        raise InvalidNote("The note's signature does not match its text.") from None
    raise InvalidNote("The note is not signed by this store's log key.")
