"""A file of events that is only ever extended, and only by a log that continues it.

Any event or Merkle root is found by reading on from a nearby bookmark, so neither `export` nor
`watch` reads a file whole twice. Bookmarks are hints: if they do not fit, they are made again.
"""

import os
import struct
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice, starmap, takewhile
from pathlib import Path

from service.domain.audit.faults import Fault, FaultKind
from service.log.envelope import leaf_hashes
from service.log.merkle import Frontier, subtrees
from service.store.files.durable import create_private

Fetch = Callable[[int, int], bytes]  # so many lines after a position, each with its newline

BOOKMARKS_SUFFIX = ".bookmarks"
LINES_AT_ONCE = 2000
_SPACING = 256  # events from one bookmark to the next
# A bookmark has the next line's offset, and the root of the largest subtree that ends before it.
_BOOKMARK = struct.Struct("<Q32s")


class EventFile:
    """A file with one event a line. A torn or blank ending is ignored until the file grows."""

    def __init__(self, path: Path) -> None:
        create_private(path)
        self.path, self._bookmarks_path = path, path.with_suffix(BOOKMARKS_SUFFIX)
        saved = self._bookmarks_path.read_bytes() if self._bookmarks_path.exists() else b""
        records = _BOOKMARK.iter_unpack(saved[: len(saved) - len(saved) % _BOOKMARK.size])
        length = path.stat().st_size
        bookmarks = list(takewhile(lambda bookmark: bookmark[0] <= length, records))
        self._resume(bookmarks[:-1])  # they fit if reading on gives the last one again
        if self._bookmarks[: len(bookmarks)] != bookmarks:
            self._resume(bookmarks := [])
        self._saved = len(bookmarks)

    @property
    def size(self) -> int:
        return self._tree.size

    def lines(self, after: int) -> Iterator[bytes]:
        """The events after a position."""
        skipped = after - after % _SPACING
        lines = map(_event, self._whole_lines(self._offset_at(skipped)))
        return islice(lines, after - skipped, None)

    def ending(self) -> bytes:
        """The last event with its newline, and whatever is left of a torn one after it."""
        return self._last_line() + _event(self._rest())

    def root_at(self, size: int) -> bytes | None:
        """The root over the first `size` events, or None if there are fewer."""
        if size >= self.size:
            return self._tree.root if size == self.size else None
        tree = self._tree_at(size - size % _SPACING)
        tree.extend(leaf_hashes(islice(self.lines(tree.size), size - tree.size)))
        return tree.root

    def extend(self, fetch: Fetch, size: int, page_size: int = LINES_AT_ONCE) -> Fault | None:
        """Bring the file up to `size` events, or say why the log does not continue it."""
        if size < self.size:
            return Fault(FaultKind.LOG_CUT, f"The log has {size} events, and had {self.size}.")
        with self.path.open("r+b") as file:
            while (had := self.size) < size:
                # Each page starts with the last event held, so that no other log is joined on.
                after, last = max(had - 1, 0), self._last_line()
                page = fetch(after, min(size - after, page_size))
                if not page.startswith(last):
                    detail = "The log has another event here than it had."
                    return Fault(FaultKind.WRONG_ROOT, detail, position=had)
                file.truncate(file.seek(self._end))
                file.write(page[len(last) :])
                file.flush()
                self._hash_new_lines()
                if self.size == had:
                    detail = f"The log claims {size} events, and gives only {had}."
                    return Fault(FaultKind.LOG_CUT, detail)
        return None

    @contextmanager
    def undone_on(self, *failures: type[BaseException]) -> Iterator[None]:
        """Put the file back if the block ends in one of these. It must then be opened again."""
        end, rest = self._end, self._rest()
        try:
            yield
        except failures:
            _write_from(self.path, end, rest)
            raise

    def save(self) -> None:
        """Make the events durable, and keep the bookmarks for the next process."""
        with self.path.open("rb") as file:
            os.fsync(file.fileno())
        if new := b"".join(starmap(_BOOKMARK.pack, self._bookmarks[self._saved :])):
            _write_from(self._bookmarks_path, self._saved * _BOOKMARK.size, new)
            self._saved = len(self._bookmarks)

    def _resume(self, bookmarks: list[tuple[int, bytes]]) -> None:
        self._bookmarks, size = list(bookmarks), len(bookmarks) * _SPACING
        self._tree, self._end = self._tree_at(size), self._offset_at(size)
        self._hash_new_lines()

    def _hash_new_lines(self) -> None:
        lines = self._whole_lines(self._end)
        while some := list(islice(lines, _SPACING - self.size % _SPACING)):
            self._tree.extend(leaf_hashes(map(_event, some)))
            self._end += sum(map(len, some))
            if self.size % _SPACING == 0:
                self._bookmarks.append((self._end, self._tree.peaks[-1]))

    def _offset_at(self, size: int) -> int:
        return self._bookmarks[size // _SPACING - 1][0] if size else 0

    def _tree_at(self, size: int) -> Frontier:
        peaks = [self._bookmarks[end // _SPACING - 1][1] for _, end in subtrees(0, size)]
        return Frontier(size, peaks)

    def _last_line(self) -> bytes:
        return next(self.lines(self.size - 1)) + b"\n" if self.size else b""

    def _rest(self) -> bytes:
        with self.path.open("rb") as file:
            file.seek(self._end)
            return file.read()

    def _whole_lines(self, offset: int) -> Iterator[bytes]:
        """The complete lines from `offset` on. A blank one between events is a lost event."""
        blanks = []
        with self.path.open("rb") as file:
            file.seek(offset)
            for line in file:
                if line.isspace():
                    blanks.append(line)
                elif line.endswith(b"\n"):
                    while blanks:
                        yield blanks.pop(0)
                    yield line


def _event(line: bytes) -> bytes:
    return line.removeprefix(BOM_UTF8).rstrip(b"\r\n")


def _write_from(path: Path, offset: int, content: bytes) -> None:
    create_private(path)
    with path.open("r+b") as file:
        file.truncate(file.seek(offset))
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
