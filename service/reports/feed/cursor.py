"""A reader's place in the feed: how far it has read each shard.

The cursor holds the whole place, so the server stores nothing for a reader. Trimming, `rebuild` and
`refill` change no event's position, so they cannot spoil a cursor. Its `digest` shows if the log
itself has changed.
"""

import base64
import zlib
from collections.abc import Iterable
from hashlib import sha256
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from service.log.envelope import leaf_hash
from service.refusals import Conflict, InvalidValue

_MOST_BYTES = 16 * 1024  # unpacked; 1,024 positions take 9 KB at most
_Count = Annotated[int, Meta(ge=0, le=2**48)]


class CursorLost(Conflict):
    """The log no longer has the events that a feed cursor last read."""

    def __init__(self) -> None:
        super().__init__(
            "This cursor is another store's, or has read events that a restore lost. Start again"
            " without `after`, and skip each `id` that you already have. An item of yours that the"
            " feed does not give again was lost."
        )


class FeedCursor(Struct, frozen=True, array_like=True):
    """A reader's place in each shard, with a `digest` of the events there. `turn` is read next."""

    epoch: _Count
    digest: bytes
    turn: _Count
    positions: list[_Count]

    def __str__(self) -> str:
        packed = zlib.compress(msgspec.msgpack.encode(self))
        return base64.urlsafe_b64encode(packed).decode().rstrip("=")


def read_cursor(text: str) -> FeedCursor:
    """Decode a cursor. zlib's checksum catches one that was cut short or mistyped."""
    unpacker = zlib.decompressobj()
    try:
        packed = unpacker.decompress(base64.urlsafe_b64decode(text + "=="), _MOST_BYTES)
        return msgspec.msgpack.decode(packed if unpacker.eof else b"", type=FeedCursor)
    except (ValueError, zlib.error, RecursionError):
        raise InvalidValue(
            "`after` must be the whole `next` of an earlier page of the feed. Leave it out to start"
            " from the beginning."
        ) from None


def digest_of(store: str, last_read: Iterable[bytes]) -> bytes:
    """A hash of each shard's last event read, which is empty where nothing has been read."""
    return sha256(store.encode() + b"".join(map(leaf_hash, last_read))).digest()[:12]
