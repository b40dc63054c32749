"""Each shard's Merkle tree. Any root or proof takes a logarithmic number of reads.

Only complete subtrees of a tile or more are stored, in one string, in the order in which they
became complete: four bytes an event. The levels below are hashed again from the events.
"""

from collections.abc import Sequence

from service.adapters.log import Line, Log
from service.adapters.redis.keys import keys_of
from service.adapters.redis.scripts import Command
from service.log import merkle
from service.log.envelope import CorruptLog, leaf_hash
from service.log.merkle import Frontier, Span, root_of, subtrees
from service.projections.runner import Batch

TILE = 16
_HASH = 32


class Tree:
    name = "tree"

    def __init__(self, log: Log) -> None:
        self._log = log

    def digest(self, batch: Batch) -> Sequence[Command]:
        shard, start = batch.keys.shard, batch.after - batch.after % TILE
        earlier = self._log.scan(shard, start, batch.after - start) if batch.after % TILE else []
        try:
            nodes = self._nodes(shard, start, earlier + batch.lines)
        except CorruptLog:
            return []  # the tree ends here, so nothing later is signed; the scrub reports why
        return [("SETRANGE", self._key(shard), _offset(start), b"".join(nodes))] if nodes else []

    def root(self, shard: int, size: int) -> bytes:
        return self._roots(shard, [(0, size)])[0]

    def inclusion(self, shard: int, position: int, size: int) -> list[bytes]:
        return self._roots(shard, merkle.inclusion_spans(position - 1, size))

    def consistency(self, shard: int, old: int, new: int) -> list[bytes]:
        return self._roots(shard, merkle.consistency_spans(old, new))

    def changed_tiles(self, shard: int, start: int, lines: list[Line]) -> list[int]:
        """Where each tile starts whose `lines` no longer give the nodes that were stored."""
        tiles = self._nodes(shard, start, lines)
        base, end = _offset(start), _offset(start + len(tiles) * TILE)
        stored = self._log.connection.call("GETRANGE", self._key(shard), base, end - 1)
        firsts = range(start, start + len(tiles) * TILE, TILE)
        pairs = [
            (first, nodes, stored[_offset(first) - base : _offset(first + TILE) - base])
            for first, nodes in zip(firsts, tiles, strict=True)
        ]
        # A changed tile changes the nodes above it too, which are stored beside later tiles.
        own = [first for first, nodes, kept in pairs if nodes[:_HASH] != kept[:_HASH]]
        return own or [first for first, nodes, kept in pairs if nodes != kept][:1]

    def _nodes(self, shard: int, start: int, lines: list[Line]) -> list[bytes]:
        """What each whole tile of `lines` adds to the tree of the `start` events before them."""
        leaves = _leaves(shard, start, lines, len(lines))
        frontier = Frontier(start, self._roots(shard, list(subtrees(0, start))))
        return [
            b"".join(frontier.add(root_of(leaves[first : first + TILE]), TILE))
            for first in range(0, len(leaves) - TILE + 1, TILE)
        ]

    def _roots(self, shard: int, spans: Sequence[Span]) -> list[bytes]:
        parts = [list(subtrees(*span)) for span in spans]
        needed = {part for span in parts for part in span}
        stored = [(start, end) for start, end in needed if end - start >= TILE]
        roots = self._read(shard, stored) | self._hash(shard, needed.difference(stored))
        return [merkle.join([roots[part] for part in span]) for span in parts]

    def _read(self, shard: int, spans: list[Span]) -> dict[Span, bytes]:
        heights = [((end - start) // TILE).bit_length() - 1 for start, end in spans]
        offsets = [
            _offset(end - TILE) + _HASH * h for (_, end), h in zip(spans, heights, strict=True)
        ]
        key = self._key(shard)
        nodes = self._log.connection.run([("GETRANGE", key, at, at + _HASH - 1) for at in offsets])
        if any(len(node) != _HASH for node in nodes):
            raise CorruptLog(f"The tree of shard {shard} is incomplete. Run `rebuild`.")
        return dict(zip(spans, nodes, strict=True))

    def _hash(self, shard: int, spans: set[Span]) -> dict[Span, bytes]:
        ends = {start - start % TILE: end for start, end in sorted(spans, key=lambda span: span[1])}
        tiles = {
            first: _leaves(shard, first, self._log.scan(shard, first, end - first), end - first)
            for first, end in ends.items()
        }
        return {
            (start, end): root_of(tiles[start - start % TILE][start % TILE :][: end - start])
            for start, end in spans
        }

    def _key(self, shard: int) -> str:
        return keys_of(shard).view(self.name, "nodes")


def _offset(size: int) -> int:
    """How many bytes the tree of `size` events takes."""
    tiles = size // TILE
    return _HASH * (2 * tiles - tiles.bit_count())


def _leaves(shard: int, after: int, lines: list[Line], count: int) -> list[bytes]:
    if len(lines) != count or (lines and lines[-1][0] != after + count):
        found = {position for position, _ in lines}
        gap = next((n for n in range(after + 1, after + count + 1) if n not in found), after + 1)
        raise CorruptLog(f"Event {gap} is missing from shard {shard}.")
    return [leaf_hash(raw) for _, raw in lines]
