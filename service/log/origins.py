"""Command ids and request fingerprints. A caller's idempotency key is only ever stored hashed."""

import re
import secrets
from base64 import urlsafe_b64encode
from hashlib import sha256

import msgspec

from service.log.envelope import Origin

_ID_BYTES = 15
_QUOTED = re.compile(r'"((?:[^"\\]|\\["\\])+)"')  # a String of RFC 8941


def origin_of(history: str, command: msgspec.Struct, actor: str, key: str | None) -> Origin:
    """The same history and key always give the same command id. Without a key the id is random."""
    if key is None:
        return Origin(actor, secrets.token_urlsafe(_ID_BYTES))
    request = _short_hash(type(command).__name__, command)
    return Origin(actor, _short_hash(history, key), request, _short_hash(history, respelled(key)))


def respelled(key: str) -> str:
    """`k1` for `"k1"`, which is how the IETF's draft writes that key, and the other way round.

    The two are one key. A command's id still comes from the key as it was sent, because the first
    release derives it so, and its processes must find the same id.
    """
    if quoted := _QUOTED.fullmatch(key):
        return re.sub(r"\\(.)", r"\1", quoted[1])
    return '"' + key.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _short_hash(*parts: object) -> str:
    return urlsafe_b64encode(sha256(msgspec.json.encode(parts)).digest()[:_ID_BYTES]).decode()
