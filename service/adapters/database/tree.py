"""The stored nodes of each shard's Merkle tree.

A row holds what one tile of events completed: the tile's own root, and each one above it.
"""

from collections.abc import Collection, Iterable

from sqlalchemy import BigInteger, LargeBinary, bindparam, select

from service.adapters.database.connection import Database, Upsert, Write
from service.adapters.database.schema import column, key, sharded_table

TABLE = sharded_table("tree_nodes", key("tile", BigInteger), column("nodes", LargeBinary))
_c = TABLE.c
_TILES = select(_c.tile, _c.nodes).where(
    _c.shard == bindparam("shard"), _c.tile.in_(bindparam("tiles", expanding=True))
)


def read_tiles(database: Database, shard: int, tiles: Collection[int]) -> dict[int, bytes]:
    return dict(database.read(_TILES, shard=shard, tiles=list(tiles))) if tiles else {}


def saved(shard: int, first: int, tiles: Iterable[bytes]) -> Write:
    numbered = enumerate(tiles, first)
    return Upsert(TABLE, [{"shard": shard, "tile": n, "nodes": nodes} for n, nodes in numbered])
