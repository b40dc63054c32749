"""Readers of the log. Each keeps a cursor for each shard, and digests every event exactly once.

A batch's results and the cursor's move are one compare-and-set. So a job may run twice, late or
beside its twin, or die at any point, and no event is missed or counted twice.
"""

import random
import time
from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from service.adapters.log import PAGE, Line, Log
from service.adapters.redis.keys import ShardKeys, keys_of
from service.adapters.redis.scripts import Command, Script, pack_writes

_ADVANCE = Script("writes", "advance")
REBUILDING = b"rebuilding "  # how a shard's build starts until its rebuild is done


class Cursor(Struct, frozen=True):
    """Where a reader stood in a shard, and under which build of the shard's derived data."""

    keys: ShardKeys
    key: str
    position: int
    build: bytes


class Batch(Struct, frozen=True):
    """What follows the position `after` in one shard. The bytes may be damaged in any way."""

    keys: ShardKeys
    after: int
    lines: list[Line]


class Reader(Protocol):
    name: str

    def digest(self, batch: Batch) -> Sequence[Command]:
        """The writes that store the batch's results, all to keys from `batch.keys.view(name, …)`.

        It may read those keys: if they change meanwhile so has the cursor, and nothing is written.
        """


def cursors(log: Log, reader: str) -> list[int]:
    asks = [("GET", cursor_key(reader, shard)) for shard in range(log.shards)]
    return [int(cursor or 0) for cursor in log.connection.run(asks)]


def lags(log: Log, reader: str) -> list[int]:
    """How many events of each shard the reader has yet to digest."""
    done = cursors(log, reader)
    return [max(size - cursor, 0) for size, cursor in zip(log.sizes(), done, strict=True)]


def advance(log: Log, reader: Reader, shard: int) -> bool:
    """Digest one batch. False if there was none, or a twin stored it first."""
    cursor = read_cursor(log, reader.name, shard)
    if cursor is None or not (lines := log.scan(shard, cursor.position)):
        return False
    writes = reader.digest(Batch(cursor.keys, cursor.position, lines))
    return move_cursor(log, cursor, lines[-1][0], writes)


def read_cursor(log: Log, reader: str, shard: int) -> Cursor | None:
    """None while the shard is being rebuilt."""
    keys, key = keys_of(shard), cursor_key(reader, shard)
    build, position = log.connection.run([("GET", keys.build), ("GET", key)])
    cursor = Cursor(keys, key, int(position or 0), build or b"")
    return None if cursor.build.startswith(REBUILDING) else cursor


def move_cursor(log: Log, cursor: Cursor, position: int, writes: Sequence[Command]) -> bool:
    """Store `writes` and the new position together, unless the cursor has changed since."""
    names = [cursor.key, cursor.keys.build]
    args = [cursor.position, position, cursor.build, *pack_writes(names, writes)]
    return bool(log.connection.script(_ADVANCE, names, args))


def catch_up(log: Log, reader: Reader, seconds: float = float("inf")) -> None:
    """Digest what was there at the start, shard by shard in turn, for about `seconds` at most."""
    deadline = time.monotonic() + seconds
    behind = {shard: lag for shard, lag in enumerate(lags(log, reader.name)) if lag}
    while behind:
        # A random order keeps twins apart, and starves no shard when time runs out.
        for shard in random.sample(list(behind), len(behind)):
            behind[shard] -= PAGE
            if not advance(log, reader, shard) or behind[shard] <= 0:
                del behind[shard]
            if time.monotonic() > deadline:
                return


def cursor_key(reader: str, shard: int) -> str:
    return keys_of(shard).view(reader, "cursor")
