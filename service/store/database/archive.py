"""Every event, as its exact bytes. Only this table cannot be derived again once Redis is trimmed.

A row holds a block of 16 events of one shard as a MessagePack list, compressed with zlib: a third
of their size. A shard's last block is stored again as it fills.
"""

import zlib
from collections.abc import Iterable, Sequence

import msgspec
from sqlalchemy import BigInteger, Integer, LargeBinary, delete

from service.log.envelope import CorruptLog, Line
from service.store.database.connection import Change, Database, Upsert, Write
from service.store.database.schema import column, key, sharded_table

NAME = "archive"
BLOCK = 16

TABLE = sharded_table(
    "event_blocks", key("block", BigInteger), column("events", LargeBinary), sqlite_with_rowid=True
)
DISPLACED = sharded_table(
    "displaced_events",
    key("epoch", Integer),  # the restore that took the event out of the log began this epoch
    key("position", BigInteger),
    column("event", LargeBinary),
    sqlite_with_rowid=True,
)
_c = TABLE.c
_unpack = msgspec.msgpack.Decoder(list[bytes]).decode


def lines_between(database: Database, shard: int, first: int, last: int) -> list[Line]:
    """The events from position `first` to `last`, as far as the database has them."""
    rows = database.find(TABLE, shard=shard, block=range(_block_of(first), _block_of(last) + 1))
    return [line for line in _lines(shard, rows) if first <= line[0] <= last]


def lines_at(database: Database, shard: int, positions: Sequence[int]) -> dict[int, bytes]:
    """The events at these positions and beside them, as far as the database has them."""
    rows = database.find(TABLE, shard=shard, block=set(map(_block_of, positions)))
    return dict(_lines(shard, rows))


def last_block(database: Database, shard: int, size: int) -> list[Line]:
    """The events of the block that holds position `size`, up to that one."""
    first = _block_of(size) * BLOCK + 1
    lines = lines_between(database, shard, first, size) if size else []
    if size and len(lines) != size - first + 1:
        raise CorruptLog(f"The database lacks event {size} of shard {shard}. Run `refill`.")
    return lines


def saved(shard: int, lines: Sequence[Line]) -> Write:
    """The write that archives `lines`, which must start where a block does and have no gap."""
    blocks = (lines[first : first + BLOCK] for first in range(0, len(lines), BLOCK))
    rows = [
        {
            "shard": shard,
            "block": _block_of(block[0][0]),
            "events": zlib.compress(msgspec.msgpack.encode([raw for _, raw in block])),
        }
        for block in blocks
    ]
    return Upsert(TABLE, rows)


def cut(shard: int, size: int) -> Write:
    """Delete the blocks that start after the first `size` events."""
    return Change(delete(TABLE).where(_c.shard == shard, _c.block > _block_of(size)))


def kept_aside(shard: int, epoch: int, lines: Iterable[Line]) -> Write:
    rows = [{"shard": shard, "epoch": epoch, "position": n, "event": raw} for n, raw in lines]
    return Upsert(DISPLACED, rows)


def _lines(shard: int, rows: Iterable[tuple[int, int, bytes]]) -> list[Line]:
    lines: list[Line] = []
    for _, block, packed in rows:
        try:
            lines += enumerate(_unpack(zlib.decompress(packed)), block * BLOCK + 1)
        except (zlib.error, ValueError, TypeError):
            raise CorruptLog(
                f"The database's copy of shard {shard} is damaged from position"
                f" {block * BLOCK + 1}. Run `refill`."
            ) from None
    return lines


def _block_of(position: int) -> int:
    return (position - 1) // BLOCK
