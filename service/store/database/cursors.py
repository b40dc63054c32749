"""How far each projection has come in each shard.

A cursor moves in the same transaction as the results of the events that it passes.
"""

import secrets
from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import asdict, replace
from sqlalchemy import BigInteger, Boolean, Table, Text, bindparam, delete, select

from service.store.database.connection import Change, Database, Upsert, Write
from service.store.database.schema import column, key, one_of, sharded_table

SCRUB = "scrub"  # the scrub is no projection, but keeps its place in each shard here too

TABLE = sharded_table(
    "cursors",
    key("projection", Text),
    column("position", BigInteger),
    column("build", Text),
    column("filling", Boolean),
)
_c = TABLE.c
_HOLD_ALL = (
    select(TABLE)
    .where(one_of(_c.shard, "shards"), one_of(_c.projection, "names"))
    .order_by(_c.projection != bindparam("first"), _c.projection, _c.shard)
    .with_for_update()
)


class Cursor(Struct, frozen=True):
    """A projection's place in a shard. A new `build`, on starting over, voids work under way.

    It is then `filling` until it first reaches the shard's end, and the analysts' views refuse.
    """

    shard: int
    projection: str
    position: int
    build: str
    filling: bool


def read_cursors(database: Database, shards: Sequence[int] | None = None) -> list[Cursor]:
    rows = database.find(TABLE) if shards is None else database.find(TABLE, shard=shards)
    return [Cursor(*row) for row in rows]


def positions(database: Database, projection: str) -> list[int]:
    """The projection's position in each shard."""
    return [row.position for row in sorted(database.find(TABLE, projection=projection))]


def move(database: Database, cursor: Cursor, position: int) -> bool:
    """Move a cursor, unless it has changed since it was read. It stays locked until the commit."""
    with database.transaction():
        held = hold_all(database, [cursor], cursor.projection)
        database.write([saved(replace(each, position=position) for each in held)])
    return bool(held)


def hold_all(database: Database, wanted: Collection[Cursor], first: str) -> set[Cursor]:
    """Lock these cursors until the commit, and give those that nobody has changed meanwhile.

    They are locked by projection, starting with `first`, and then by shard. Every transaction
    keeps to that order, so no two can deadlock.
    """
    names, shards = {each.projection for each in wanted}, {each.shard for each in wanted}
    rows = database.read(_HOLD_ALL, names=list(names), shards=list(shards), first=first)
    return {Cursor(*row) for row in rows}.intersection(wanted)


def saved(cursors: Iterable[Cursor]) -> Write:
    return Upsert(TABLE, [asdict(each) for each in cursors])


def hold(database: Database, projection: str, shard: int) -> int:
    """A cursor's position. Nobody can move it until the caller's transaction ends."""
    query = select(_c.position).filter_by(projection=projection, shard=shard).with_for_update()
    return int(database.read(query)[0].position)


def start_over(projection: str, tables: Iterable[Table], shards: Sequence[int]) -> list[Write]:
    """Put a projection back at the start of these shards, and delete their rows of its tables."""
    emptied = (delete(table).where(table.c.shard.in_(shards)) for table in tables)
    return [placed(projection, dict.fromkeys(shards, 0)), *map(Change, emptied)]


def placed(projection: str, positions: dict[int, int]) -> Write:
    """Put cursors at these positions, by shard, whatever work is under way."""
    build = secrets.token_hex(8)
    return saved(Cursor(shard, projection, at, build, True) for shard, at in positions.items())
