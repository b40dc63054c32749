"""How far each file of an export has been hashed, so that the next export reads only its end.

A bookmark is a hint. One that does not fit its file is ignored, and the file is read whole.
"""

from pathlib import Path

import msgspec
from msgspec import Struct

from service.integrity.export_files import BOOKMARKS_FILE, MAX_LINE_BYTES
from service.log.envelope import leaf_hash
from service.store.files.durable import write_durably


class Bookmark(Struct, frozen=True):
    """The line at `offset` has the hash `leaf`. The `size` lines before it have these `peaks`."""

    offset: int = 0
    leaf: bytes = b""
    size: int = 0
    peaks: list[bytes] = []

    def fits(self, path: Path) -> bool:
        with path.open("rb") as file:
            file.seek(self.offset)
            return leaf_hash(file.readline(MAX_LINE_BYTES).removesuffix(b"\n")) == self.leaf


def read_bookmarks(folder: Path) -> dict[int, Bookmark]:
    """Each shard's bookmark."""
    try:
        return msgspec.json.decode((folder / BOOKMARKS_FILE).read_bytes(), type=dict[int, Bookmark])
    except (FileNotFoundError, msgspec.DecodeError):
        return {}


def write_bookmarks(folder: Path, bookmarks: dict[int, Bookmark]) -> None:
    write_durably(folder / BOOKMARKS_FILE, msgspec.json.encode(bookmarks) + b"\n")
