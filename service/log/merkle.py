"""The Merkle tree of RFC 9162, section 2.1. Leaves are given as their hashes, and count from 0.

A proof is a list of roots, each over a span of leaves. This module works out which spans, both to
make a proof and to check one. Whoever stores a tree need only give the root of a span.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from hashlib import sha256

Span = tuple[int, int]  # the first leaf, and the one after the last

EMPTY_ROOT = sha256().digest()


class Frontier:
    """A growing tree, held as its `peaks`: the roots of its complete subtrees, left to right."""

    def __init__(self, size: int = 0, peaks: Sequence[bytes] = ()) -> None:
        self.size, self._peaks = size, list(peaks)

    @property
    def root(self) -> bytes:
        return join(self._peaks)

    @property
    def peaks(self) -> list[bytes]:
        return list(self._peaks)

    def extend(self, leaves: Sequence[bytes]) -> None:
        first = self.size
        for start, end in subtrees(first, first + len(leaves)):
            self.add(root_of(leaves[start - first : end - first]), end - start)

    def add(self, root: bytes, width: int) -> list[bytes]:
        """Append a complete subtree. Gives its root and each one above that it completes."""
        completed = [root]
        self.size += width
        while self.size % (width := 2 * width) == 0:
            completed.append(node_hash(self._peaks.pop(), completed[-1]))
        self._peaks.append(completed[-1])
        return completed


class Milestones(Frontier):
    """A growing tree that notes its root at each of `sizes` as it passes them."""

    def __init__(self, sizes: Iterable[int], size: int = 0, peaks: Sequence[bytes] = ()) -> None:
        super().__init__(size, peaks)
        self.roots = {size: self.root}
        self._ahead = sorted(set(sizes), reverse=True)

    def extend(self, leaves: Sequence[bytes]) -> None:
        while self._ahead and (short := self._ahead[-1] - self.size) <= len(leaves):
            super().extend(leaves[:short])
            self.roots[self._ahead.pop()], leaves = self.root, leaves[short:]
        super().extend(leaves)


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def root_of(leaves: Sequence[bytes]) -> bytes:
    level = leaves
    while len(level) > 1:
        pairs = zip(level[::2], level[1::2], strict=False)
        # The hash is spelled out, since `verify` comes here for every event.
        above = [sha256(b"\x01" + left + right).digest() for left, right in pairs]
        level = [*above, level[-1]] if len(level) % 2 else above
    return join(level)


def join(peaks: Sequence[bytes]) -> bytes:
    """The root over a span's complete subtrees."""
    return reduce(lambda right, left: node_hash(left, right), peaks[::-1]) if peaks else EMPTY_ROOT


def subtrees(start: int, end: int) -> Iterator[Span]:
    """The fewest complete subtrees that cover a span."""
    while start < end:
        width = 1 << ((end - start).bit_length() - 1)
        width = min(width, start & -start or width)
        yield start, start + width
        start += width


def inclusion_spans(index: int, size: int) -> list[Span]:
    """The spans whose roots prove that a leaf is in the tree of `size` leaves, lowest first."""
    return _siblings((index, index + 1), size)


def consistency_spans(old: int, new: int) -> list[Span]:
    """The spans whose roots prove that the tree of `new` leaves extends that of `old`."""
    if old in (0, new):
        return []
    last_peak = (old - (old & -old), old)
    known = last_peak[0] == 0  # then it is the whole old tree, whose root the checker has
    return ([] if known else [last_peak]) + _siblings(last_peak, new)


def is_included(leaf: bytes, index: int, size: int, root: bytes, proof: Sequence[bytes]) -> bool:
    if not 0 <= index < size or len(proof) != len(spans := inclusion_spans(index, size)):
        return False
    for (start, _), sibling in zip(spans, proof, strict=True):
        leaf = node_hash(sibling, leaf) if start < index else node_hash(leaf, sibling)
    return leaf == root


def is_consistent(
    old: int, old_root: bytes, new: int, new_root: bytes, proof: Sequence[bytes]
) -> bool:
    """Whether the proof shows that the new tree extends the old.

    An empty old tree is refused, since its proof would hold for any new root.
    """
    if not 0 < old <= new or len(proof) != len(spans := consistency_spans(old, new)):
        return False
    before = after = old_root
    for (start, end), sibling in zip(spans, proof, strict=True):
        if end == old:
            before = after = sibling
        elif start < old:
            before, after = node_hash(sibling, before), node_hash(sibling, after)
        else:
            after = node_hash(after, sibling)
    return (before, after) == (old_root, new_root)


def _siblings(subtree: Span, size: int) -> list[Span]:
    siblings, start, end = [], 0, size
    while (start, end) != subtree:
        split = start + (1 << ((end - start - 1).bit_length() - 1))
        if subtree[0] < split:
            siblings.append((split, end))
            end = split
        else:
            siblings.append((start, split))
            start = split
    return siblings[::-1]
