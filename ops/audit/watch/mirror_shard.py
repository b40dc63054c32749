"""A shard's file in a mirror. Any root or event is found by reading on from a nearby bookmark."""

import os
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ops.audit.watch.mirror_index import INDEX_FILE, Bookmark, MirrorIndex
from service.integrity import export_files as files
from service.log.envelope import leaf_hash
from service.log.merkle import Frontier
from service.refusals import InvalidValue
from service.store.files.durable import create_private

_EVENTS_A_BOOKMARK = 256
_HASH_BYTES = 32


class MirrorShard:
    def __init__(self, folder: Path, number: int, index: MirrorIndex) -> None:
        self.number, self._index = number, index
        self.path = folder / files.events_file(number)
        self.checkpoint_path = folder / files.checkpoint_file(number)
        self.cosignatures_path = folder / files.cosignatures_file(number)
        create_private(self.path)
        last = index.bookmark(number, sys.maxsize)
        if self.path.stat().st_size < last.offset:
            raise InvalidValue(
                f"{self.path} is shorter than `watch` left it. Put it back from a backup, or delete"
                f" {INDEX_FILE} there to check the mirror again."
            )
        self._tree, self.bytes = _tree_at(last), last.offset
        self._take_in()
        os.truncate(self.path, self.bytes)  # what a crash left of a last line is fetched again

    @property
    def size(self) -> int:
        return self._tree.size

    def append(self, lines: bytes) -> None:
        with self.path.open("ab") as file:
            file.write(lines)
            file.flush()
            os.fsync(file.fileno())
        self._take_in()

    def lines(self, after: int) -> Iterator[bytes]:
        mark = self._index.bookmark(self.number, after)
        return islice(map(_event, self._read(mark.offset)), after - mark.size, None)

    def root_at(self, size: int) -> bytes | None:
        if size >= self.size:
            return self._tree.root if size == self.size else None
        tree = _tree_at(self._index.bookmark(self.number, size))
        tree.extend([leaf_hash(line) for line in islice(self.lines(tree.size), size - tree.size)])
        return tree.root

    def _take_in(self) -> None:
        lines = self._read(self.bytes)
        while some := list(islice(lines, _EVENTS_A_BOOKMARK - self.size % _EVENTS_A_BOOKMARK)):
            self._tree.extend([leaf_hash(_event(line)) for line in some])
            self.bytes += sum(map(len, some))
            if self.size % _EVENTS_A_BOOKMARK == 0:
                mark = Bookmark(self.size, self.bytes, b"".join(self._tree.peaks))
                self._index.add_bookmark(self.number, mark)

    def _read(self, offset: int) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            file.seek(offset)
            yield from (line for line in file if line.endswith(b"\n"))


def _event(line: bytes) -> bytes:
    return line.removeprefix(BOM_UTF8).rstrip(b"\r\n")


def _tree_at(mark: Bookmark) -> Frontier:
    starts = range(0, len(mark.peaks), _HASH_BYTES)
    return Frontier(mark.size, [mark.peaks[start : start + _HASH_BYTES] for start in starts])
