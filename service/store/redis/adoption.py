"""Take over a Redis whose events have no tags, as an earlier version leaves it.

An entry of a stream cannot be edited, and the product's Redis user may not replace a stream. So
these events' tags go in a stream beside the shard's own, which is trimmed with it.
"""

import re
from collections.abc import Iterator
from itertools import compress

from service.log.envelope import Line
from service.store.redis.connection import Connection
from service.store.redis.keys import keys_of
from service.store.redis.streams import Streams, event_tag, events_in

_PAGE = 1000
_STREAM = re.compile(r"ft:log:\{([0-9]+)\.[0-9]+\}")


def is_untagged(connection: Connection) -> bool:
    """Whether Redis holds a store, and today's code has not indexed it. Anyone can fake that."""
    keys = keys_of(0)
    stored, indexed = connection.run([("EXISTS", keys.stream), ("HEXISTS", keys.heads, "length")])
    return bool(stored and not indexed)


def kept_every_event(connection: Connection) -> bool:
    """Whether the store began without a database, and so was not trimmed by default."""
    keys = keys_of(0)
    size, indexed = connection.call("HMGET", keys.heads, "size", "indexed")
    return bool(indexed and not size) or bool(
        connection.call("EXISTS", f"ft:index:{keys.tag}:upgraded")
    )


def shards_in(connection: Connection) -> list[int]:
    """The shards that have a stream. The store's own count cannot be read until it is tagged."""
    names = (name for found in connection.scan_keys("ft:log:*") for name in found)
    return sorted({int(parts[1]) for name in names if (parts := _STREAM.fullmatch(name))})


def unchecked_house(connection: Connection) -> Iterator[Line]:
    """The house's trimmed events, and then all of shard 0 that is in Redis."""
    for item in connection.call("LRANGE", keys_of(0).house, 0, -1):
        yield 0, item.partition(b" ")[2]
    for page in _unchecked_pages(connection, 0):
        yield from page


def shut_out(connection: Connection, shard: int) -> None:
    """Delete the shard's size under each version's name, so that no process can add to it."""
    keys = keys_of(shard)
    connection.run([("SET", keys.adopted, ""), ("HDEL", keys.heads, "indexed", "size", "length")])


def tag_all(streams: Streams, shard: int) -> None:
    """Vouch for every event that the shard's stream holds."""
    connection, tags = streams.connection, keys_of(shard).tags
    connection.call("UNLINK", tags)
    for page in _unchecked_pages(connection, shard):
        tagged = ((n, event_tag(streams.mac, shard, n, raw)) for n, raw in page)
        connection.run([("XADD", tags, f"{n}-0", "t", tag) for n, tag in tagged])


def ask_for_indexes(connection: Connection, shards: range) -> None:
    connection.run([("SET", keys_of(shard).adopted, "") for shard in shards])


def awaiting_indexes(connection: Connection, shards: int) -> list[int]:
    """The shards whose indexes are another version's, and have yet to be made again."""
    found = connection.run([("EXISTS", keys_of(shard).adopted) for shard in range(shards)])
    return list(compress(range(shards), found))


def _unchecked_pages(connection: Connection, shard: int) -> Iterator[list[Line]]:
    stream, start = keys_of(shard).stream, b"-"
    while entries := connection.call("XRANGE", stream, start, "+", "COUNT", _PAGE):
        yield [(position, fields[1]) for position, fields in events_in(entries)]
        start = b"(" + entries[-1][0]
