"""Where each history's events lie in their shard. A row holds the positions of 128 events."""

from collections.abc import Iterable, Sequence

import msgspec
from sqlalchemy import Integer, LargeBinary

from service.store.database.connection import Database, Upsert, Write
from service.store.database.schema import Name, column, key, sharded_table

NAME = "histories"  # of the projection that fills this table, and those of hands and transfers

_CHUNK = 128

TABLE = sharded_table(
    "event_positions", key("history", Name), key("chunk", Integer), column("positions", LargeBinary)
)
# After an upgrade the rows stay while the log is read again, and must not shrink meanwhile.
_LONGER = "length(excluded.positions) > length(event_positions.positions)"
_unpack = msgspec.msgpack.Decoder(list[int]).decode


def positions_of(database: Database, shard: int, history: str, seqs: Sequence[int]) -> list[int]:
    """The positions of these events, as far as the database has them."""
    places = [divmod(seq - 1, _CHUNK) for seq in seqs]
    rows = database.find(TABLE, shard=shard, history=history, chunk={chunk for chunk, _ in places})
    chunks = {row.chunk: _unpack(row.positions) for row in rows}
    return [chunks[chunk][n] for chunk, n in places if n < len(chunks.get(chunk, ()))]


def saved(shard: int, histories: Iterable[tuple[str, int, Sequence[int]]]) -> Write:
    """The write that stores positions, given as (history, its length, its latest positions).

    Each history's positions must start where a row does.
    """
    rows = [
        {
            "shard": shard,
            "history": history,
            "chunk": (count - len(positions) + start) // _CHUNK,
            "positions": msgspec.msgpack.encode(positions[start : start + _CHUNK]),
        }
        for history, count, positions in histories
        for start in range(0, len(positions), _CHUNK)
    ]
    return Upsert(TABLE, rows, _LONGER)


def in_last_row(count: int, positions: list[int]) -> list[int]:
    """The last of a history's `positions`, which share a row with its next event."""
    return positions[len(positions) - count % _CHUNK :]
