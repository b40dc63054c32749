"""Command ids and request fingerprints. A caller's idempotency key is only ever stored hashed."""

import secrets
from base64 import urlsafe_b64encode
from hashlib import sha256
from typing import ClassVar

import msgspec

from service.log.envelope import Origin

_ID_BYTES = 15

Fingerprint = tuple[str, dict[str, object]]


class Command(msgspec.Struct, frozen=True, omit_defaults=True):
    """A command's name and fields are hashed, to tell a retry from another use of the same key.

    A field at its default is left out, so a command may gain one and still match a retry that
    spans the upgrade. `hashed_as_null` names the older fields that were hashed even then.
    """

    hashed_as: ClassVar[str | None] = None  # the name, where stored hashes lack the class's
    hashed_as_null: ClassVar[tuple[str, ...]] = ()

    def fingerprint(self) -> Fingerprint:
        fields = msgspec.to_builtins(self)
        for name in self.hashed_as_null:
            fields.setdefault(name, None)
        return self.hashed_as or type(self).__name__, fields


def origin_of(history: str, command: Command, actor: str, key: str | None) -> Origin:
    """The same history and key always give the same command id. Without a key the id is random."""
    if key is None:
        return Origin(actor, secrets.token_urlsafe(_ID_BYTES))
    return Origin(actor, _short_hash(history, key), _short_hash(*command.fingerprint()))


def _short_hash(*parts: object) -> str:
    return urlsafe_b64encode(sha256(msgspec.json.encode(parts)).digest()[:_ID_BYTES]).decode()
