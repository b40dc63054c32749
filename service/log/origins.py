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
    """The base of commands, which are hashed to tell a retry from another use of the same key.

    The hash is of the name and the fields. A field at its default is left out, so a command may
    gain one and still match a retry that spans the upgrade.
    """

    hashed_as: ClassVar[str | None] = None  # the name to hash, if the class once had another
    hashed_as_null: ClassVar[tuple[str, ...]] = ()  # old fields that are hashed even if None

    def fingerprint(self) -> Fingerprint:
        fields = msgspec.to_builtins(self)
        for name in self.hashed_as_null:
            fields.setdefault(name, None)
        return self.hashed_as or type(self).__name__, fields


def origin_of(history: str, command: Command, actor: str, key: str | None) -> Origin:
    """A command's origin. Its id follows from the history and `key`, or is random without one."""
    if key is None:
        return Origin(actor, secrets.token_urlsafe(_ID_BYTES))
    return Origin(actor, _short_hash(history, key), _short_hash(*command.fingerprint()))


def _short_hash(*parts: object) -> str:
    return urlsafe_b64encode(sha256(msgspec.json.encode(parts)).digest()[:_ID_BYTES]).decode()
