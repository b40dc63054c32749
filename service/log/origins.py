"""Command ids and request fingerprints. A caller's idempotency key is only ever stored hashed."""

import secrets
from base64 import urlsafe_b64encode
from hashlib import sha256

import msgspec

from service.log.envelope import Origin

_ID_BYTES = 15


def origin_of(history: str, command: msgspec.Struct, actor: str, key: str | None) -> Origin:
    """The same history and key always give the same command id. Without a key the id is random."""
    if key is None:
        return Origin(actor, secrets.token_urlsafe(_ID_BYTES))
    return Origin(actor, _short_hash(history, key), _short_hash(type(command).__name__, command))


def _short_hash(*parts: object) -> str:
    return urlsafe_b64encode(sha256(msgspec.json.encode(parts)).digest()[:_ID_BYTES]).decode()
