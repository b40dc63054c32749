"""How far each projection has come in each shard.

A cursor moves in the same transaction as the results of the events that it passes.
"""

import secrets
from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import BigInteger, Table, Text, bindparam, delete, select, update

from service.store.database.connection import Change, Database, Upsert, Write
from service.store.database.schema import column, key, sharded_table

SCRUB = "scrub"  # the scrub is no projection, but keeps its place in each shard here too

TABLE = sharded_table(
    "cursors", key("projection", Text), column("position", BigInteger), column("build", Text)
)
_c = TABLE.c
_ALL = select(_c.projection, _c.shard, _c.position, _c.build)
_SOME = _ALL.where(_c.shard.in_(bindparam("shards", expanding=True)))
_HOLD_ALL = (
    _SOME.where(_c.projection.in_(bindparam("names", expanding=True)))
    .order_by(_c.projection != bindparam("first"), _c.projection, _c.shard)
    .with_for_update()
)
_POSITIONS = select(_c.position).where(_c.projection == bindparam("name")).order_by(_c.shard)
_MOVE = (
    update(TABLE)
    .where(_c.projection == bindparam("name"), _c.shard == bindparam("of"))
    .where(_c.position == bindparam("old"), _c.build == bindparam("as_built"))
    .values(position=bindparam("new"))
    .returning(_c.shard)
)


class Cursor(Struct, frozen=True):
    """`build` changes whenever the projection starts the shard over, which voids work under way."""

    projection: str
    shard: int
    position: int
    build: str


def read_cursors(database: Database, shards: Sequence[int] | None = None) -> list[Cursor]:
    rows = database.read(_ALL) if shards is None else database.read(_SOME, shards=shards)
    return [Cursor(*row) for row in rows]


def positions(database: Database, projection: str) -> list[int]:
    """The projection's position in each shard."""
    return [position for (position,) in database.read(_POSITIONS, name=projection)]


def move(database: Database, cursor: Cursor, position: int) -> bool:
    """Move a cursor, unless it has changed since it was read. It stays locked until the commit."""
    old = {"name": cursor.projection, "of": cursor.shard, "as_built": cursor.build}
    return bool(database.read(_MOVE, **old, old=cursor.position, new=position))


def hold_all(database: Database, wanted: Collection[Cursor], first: str) -> set[Cursor]:
    """Lock these cursors until the commit, and give those that nobody has changed meanwhile.

    They are locked by projection, starting with `first`, and then by shard. Every transaction
    keeps to that order, so no two can deadlock.
    """
    names, shards = {each.projection for each in wanted}, {each.shard for each in wanted}
    rows = database.read(_HOLD_ALL, names=list(names), shards=list(shards), first=first)
    return {Cursor(*row) for row in rows}.intersection(wanted)


def moved(positions: Mapping[Cursor, int]) -> Write:
    """Move cursors that the transaction holds."""
    return Upsert(TABLE, [asdict(each) | {"position": n} for each, n in positions.items()])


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
    rows = [
        {"shard": shard, "projection": projection, "position": position, "build": build}
        for shard, position in positions.items()
    ]
    return Upsert(TABLE, rows)
