"""Each shard's Merkle tree. Any root or proof takes a logarithmic number of reads.

A tile is 16 consecutive events. Only complete subtrees of a tile or more are stored: four bytes an
event. The levels below are hashed again from the events.
"""

from collections.abc import Iterable, Sequence

from sqlalchemy import BigInteger, LargeBinary

from service.domain.events.batch import Batch
from service.log import merkle
from service.log.checkpoints import Checkpoint
from service.log.envelope import CorruptLog, Line, leaf_hash
from service.log.merkle import Frontier, Span, root_of, subtrees
from service.store.database.connection import Upsert, Write
from service.store.database.schema import column, key, sharded_table
from service.store.log import CATCHING_UP, Log

TILE = 16
_HASH = 32

# A row holds what one tile of events completed: the tile's own root, and each one above it.
TABLE = sharded_table("tree_nodes", key("tile", BigInteger), column("nodes", LargeBinary))


class Tree:
    name = "tree"
    version = "1"
    tables = (TABLE,)

    def __init__(self, log: Log) -> None:
        self._log = log

    def digest(self, batch: Batch) -> Sequence[Write]:
        shard, start = batch.shard, batch.after - batch.after % TILE
        if batch.end - start < TILE:
            return []
        leaves = self._leaves(shard, start, batch.after - start) + batch.leaves
        tiles = enumerate(self._nodes(shard, start, leaves), start // TILE)
        return [Upsert(TABLE, [{"shard": shard, "tile": n, "nodes": nodes} for n, nodes in tiles])]

    def root(self, shard: int, size: int) -> bytes:
        return self._roots(shard, [(0, size)])[0]

    def inclusion(self, shard: int, position: int, size: int) -> list[bytes]:
        return self._roots(shard, merkle.inclusion_spans(position - 1, size))

    def consistency(self, shard: int, old: int, new: int) -> list[bytes]:
        return self._roots(shard, merkle.consistency_spans(old, new))

    def is_signed(self, checkpoint: Checkpoint, after: int, lines: list[Line]) -> bool:
        """Whether `lines`, which follow the position `after`, are events that `checkpoint` signs.

        The stored nodes are not trusted: they only supply the proof.
        """
        shard, size = checkpoint.shard, checkpoint.size
        frontier = self.frontier(shard, after)
        frontier.extend(_hashed(shard, after, lines, len(lines)))
        proof = self.consistency(shard, frontier.size, size)
        return merkle.is_consistent(frontier.size, frontier.root, size, checkpoint.root, proof)

    def changed_tiles(self, shard: int, start: int, lines: list[Line]) -> list[int]:
        """Where each tile starts whose `lines` no longer give the nodes that were stored."""
        tiles = self._nodes(shard, start, _hashed(shard, start, lines, len(lines)))
        numbers = range(start // TILE, start // TILE + len(tiles))
        stored = self._tiles(shard, numbers)
        pairs = [
            (n * TILE, nodes, stored.get(n, b"")) for n, nodes in zip(numbers, tiles, strict=True)
        ]
        # A changed tile changes the nodes above it too, which are stored beside later tiles.
        own = [first for first, nodes, kept in pairs if nodes[:_HASH] != kept[:_HASH]]
        return own or [first for first, nodes, kept in pairs if nodes != kept][:1]

    def _nodes(self, shard: int, start: int, leaves: list[bytes]) -> list[bytes]:
        """What each whole tile of `leaves` adds to the tree of the `start` events before them."""
        frontier = self.frontier(shard, start)
        return [
            b"".join(frontier.add(root_of(leaves[first : first + TILE]), TILE))
            for first in range(0, len(leaves) - TILE + 1, TILE)
        ]

    def frontier(self, shard: int, size: int) -> Frontier:
        return Frontier(size, self._roots(shard, list(subtrees(0, size))))

    def _roots(self, shard: int, spans: Sequence[Span]) -> list[bytes]:
        parts = [list(subtrees(*span)) for span in spans]
        needed = {part for span in parts for part in span}
        stored = [(start, end) for start, end in needed if end - start >= TILE]
        roots = self._read(shard, stored) | self._hash(shard, needed.difference(stored))
        return [merkle.join([roots[part] for part in span]) for span in parts]

    def _read(self, shard: int, spans: list[Span]) -> dict[Span, bytes]:
        """The stored root of each span. It lies in the span's last tile, after the lower roots."""
        tiles = self._tiles(shard, {end // TILE - 1 for _, end in spans})
        roots = {}
        for start, end in spans:
            offset = _HASH * (((end - start) // TILE).bit_length() - 1)
            roots[start, end] = tiles.get(end // TILE - 1, b"")[offset : offset + _HASH]
        if any(len(root) != _HASH for root in roots.values()):
            raise CorruptLog(f"The tree of shard {shard} is incomplete. {CATCHING_UP}")
        return roots

    def _tiles(self, shard: int, numbers: Iterable[int]) -> dict[int, bytes]:
        rows = self._log.database.find(TABLE, shard=shard, tile=numbers)
        return {row.tile: row.nodes for row in rows}

    def _hash(self, shard: int, spans: set[Span]) -> dict[Span, bytes]:
        ends = {start - start % TILE: end for start, end in sorted(spans, key=lambda span: span[1])}
        tiles = {first: self._leaves(shard, first, end - first) for first, end in ends.items()}
        return {
            (start, end): root_of(tiles[start - start % TILE][start % TILE :][: end - start])
            for start, end in spans
        }

    def _leaves(self, shard: int, after: int, count: int) -> list[bytes]:
        return _hashed(shard, after, self._log.scan(shard, after, count) if count else [], count)


def _hashed(shard: int, after: int, lines: list[Line], count: int) -> list[bytes]:
    if len(lines) != count or (lines and lines[-1][0] != after + count):
        found = {position for position, _ in lines}
        gap = next((n for n in range(after + 1, after + count + 1) if n not in found), after + 1)
        raise CorruptLog(f"Event {gap} is missing from shard {shard}.")
    return [leaf_hash(raw) for _, raw in lines]
