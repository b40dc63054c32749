"""Message authentication codes, by which we know our own data when we read it back from Redis."""

from hashlib import blake2b
from hmac import compare_digest

_TAG_BYTES = 16
_TAG_LENGTH = 2 * _TAG_BYTES


class Mac:
    """Keyed BLAKE2b. Each `purpose` has its own key, so a tag made for one is no good for another.

    A `context` says where a message belongs, such as under which player. It is not stored.
    """

    def __init__(self, secret: bytes, purpose: str) -> None:
        key = blake2b(f"fortunes-tower mac v1 {purpose}".encode(), key=secret).digest()
        self._keyed = blake2b(key=key, digest_size=_TAG_BYTES)

    def tag(self, message: bytes, context: str = "") -> bytes:
        place, digest = context.encode(), self._keyed.copy()
        digest.update(b"%d:%b%b" % (len(place), place, message))
        return digest.hexdigest().encode()

    def matches(self, tag: bytes, message: bytes, context: str = "") -> bool:
        return compare_digest(tag, self.tag(message, context))

    def wrap(self, message: bytes, context: str = "") -> bytes:
        """The message with its tag in front."""
        return self.tag(message, context) + message

    def unwrap(self, wrapped: bytes | None, context: str = "") -> bytes | None:
        """The message, or None unless `wrap` gave these bytes for this purpose and context."""
        if wrapped is None:
            return None
        tag, message = wrapped[:_TAG_LENGTH], wrapped[_TAG_LENGTH:]
        return message if self.matches(tag, message, context) else None
