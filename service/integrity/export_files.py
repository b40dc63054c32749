"""The files of an export. Reading drops a BOM and CRs, so a copy saved on Windows verifies."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from service.log.checkpoints import Checkpoint, read_checkpoint
from service.log.notes import InvalidNote

HISTORY_FILE = "history.jsonl"
PROOF_FILE = "history.proof"
SETTINGS_FILE = "settings"
_SHARD_FILES = "shard-[0-9][0-9][0-9][0-9].*"
_MAX_LINE_BYTES = 4 << 20  # a longer line is read in pieces, each of them unreadable
_CHUNK_BYTES = 1 << 15  # small enough for its decoded events to stay in the processor's cache


def events_file(shard: int) -> str:
    return f"shard-{shard:04}.jsonl"


def checkpoint_file(shard: int) -> str:
    return f"shard-{shard:04}.checkpoint"


def cosignatures_file(shard: int) -> str:
    return f"shard-{shard:04}.cosignatures"


def files_in(folder: Path) -> list[Path]:
    """The files of the export in a folder, whether it is a store's or one player's."""
    names = (_SHARD_FILES, SETTINGS_FILE, HISTORY_FILE, PROOF_FILE)
    return [path for name in names for path in folder.glob(name)]


def shards_in(folder: Path) -> set[int]:
    """The shards of which the folder has the events or the checkpoint."""
    found = folder.glob(_SHARD_FILES)
    return {int(path.stem[-4:]) for path in found if path.suffixes in ([".jsonl"], [".checkpoint"])}


def read_lines(path: Path, chunk_bytes: int = _CHUNK_BYTES) -> Iterator[bytes]:
    """A file's lines without their endings. Blank ones may end it."""
    return chain.from_iterable(_chunks_of_lines(path, chunk_bytes))


def _chunks_of_lines(path: Path, chunk_bytes: int) -> Iterator[list[bytes]]:
    with path.open("rb") as file:
        chunk = file.read(chunk_bytes).removeprefix(BOM_UTF8)
        while chunk := chunk + file.readline(_MAX_LINE_BYTES):
            following = file.read(chunk_bytes)
            if not following.strip(b"\r\n"):
                chunk, following = chunk.rstrip(b"\r\n"), b""
            if chunk:
                lines = chunk.removesuffix(b"\n").split(b"\n")
                yield [line.rstrip(b"\r") for line in lines] if b"\r" in chunk else lines
            chunk = following


def read_note(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace").strip() + "\n"


def checkpoint_in(path: Path) -> Checkpoint | None:
    """What the checkpoint in a file says, if there is one. Its signature is not checked."""
    try:
        return read_checkpoint(read_note(path))
    except (FileNotFoundError, InvalidNote):
        return None
