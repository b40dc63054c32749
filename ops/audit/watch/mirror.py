"""A mirror is an export that `watch` extends, with an index beside it."""

import os
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ops.audit.export_bookmarks import Bookmark
from ops.audit.watch.mirror_index import INDEX_FILE, MirrorIndex
from service.domain.audit.rules.trust import keys_in_force
from service.domain.house.timeline import Timeline
from service.integrity import export_files as files
from service.integrity.verify.house_lines import may_be_house, piece_together
from service.log.checkpoints import Checkpoint
from service.log.envelope import Line, leaf_hash
from service.log.merkle import Frontier
from service.log.notes import VerifierKey
from service.refusals import InvalidValue
from service.store.files.durable import create_private

_EVENTS_A_BOOKMARK = 256
_HOUSE_LINES, _HOUSE_CURSOR = "house lines", "house cursor"


class MirrorShard:
    """A shard's files. Any root or event is found by reading on from a nearby bookmark."""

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
        self._tree, self.bytes = Frontier(last.size, last.peaks), last.offset
        self._take_in()
        os.truncate(self.path, self.bytes)  # what a crash left of a last line is fetched again

    @property
    def size(self) -> int:
        return self._tree.size

    @property
    def note(self) -> str:
        """The latest checkpoint as it was served, or "" if there is none."""
        return files.read_note(self.checkpoint_path) if self.checkpoint_path.exists() else ""

    @property
    def checkpoint(self) -> Checkpoint | None:
        return files.checkpoint_in(self.checkpoint_path)

    @property
    def signed(self) -> int:
        return checkpoint.size if (checkpoint := self.checkpoint) else 0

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
        mark = self._index.bookmark(self.number, size)
        tree = Frontier(mark.size, mark.peaks)
        tree.extend([leaf_hash(line) for line in islice(self.lines(tree.size), size - tree.size)])
        return tree.root

    def _take_in(self) -> None:
        lines = self._read(self.bytes)
        while some := list(islice(lines, _EVENTS_A_BOOKMARK - self.size % _EVENTS_A_BOOKMARK)):
            self._tree.extend([leaf_hash(_event(line)) for line in some])
            self.bytes += sum(map(len, some))
            if self.size % _EVENTS_A_BOOKMARK == 0:
                mark = Bookmark(self.bytes, size=self.size, peaks=self._tree.peaks)
                self._index.add_bookmark(self.number, mark)

    def _read(self, offset: int) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            file.seek(offset)
            yield from (line for line in file if line.endswith(b"\n"))


class Mirror:
    def __init__(self, folder: Path, index: MirrorIndex) -> None:
        self.folder, self.index = folder, index
        self.shards: list[MirrorShard] = []
        self.widen(max(files.shards_in(folder), default=-1) + 1)
        self._house_lines = index.get(0, list[Line], _HOUSE_LINES)
        self._house = piece_together(self._house_lines) or Timeline()

    def widen(self, shards: int) -> None:
        new = range(len(self.shards), shards)
        self.shards += [MirrorShard(self.folder, number, self.index) for number in new]

    def house(self) -> Timeline:
        """The house's history, as far as shard 0 has been copied."""
        scanned = self.index.get(0, int, _HOUSE_CURSOR)
        if self.shards and scanned < self.shards[0].size:
            lines = enumerate(self.shards[0].lines(scanned), scanned + 1)
            if new := [(position, line) for position, line in lines if may_be_house(line)]:
                self._house_lines += new
                self._house = piece_together(self._house_lines) or Timeline()
                self.index.save(0, {_HOUSE_LINES: self._house_lines})
            self.index.save(0, {_HOUSE_CURSOR: self.shards[0].size})
        return self._house

    def keys_in_force(self, key: VerifierKey) -> list[VerifierKey]:
        return keys_in_force(key, self.house(), self.shards[0].signed if self.shards else 0)


def _event(line: bytes) -> bytes:
    return line.removeprefix(BOM_UTF8).rstrip(b"\r\n")
