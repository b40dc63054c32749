"""An export's file of cosigned checkpoints: signed notes, one after another, oldest first."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from service.log.checkpoints import read_checkpoint
from service.log.notes import NOTE_END, InvalidNote
from service.store.files.durable import create_private

NotesFrom = Callable[[int, int], Iterable[str]]  # the notes from an epoch and a size on

_TAIL_BYTES = 1 << 17  # many times the longest note
_ORIGIN = re.compile(rb"^fortunes-tower/", re.MULTILINE)
_NOTE_END = re.compile(NOTE_END.pattern.encode(), re.MULTILINE)


def extend_cosignatures(path: Path, notes_from: NotesFrom) -> None:
    """Add the notes that the file lacks. Without any, no file is made.

    The last checkpoint is asked for again, since another witness may have cosigned it since.
    """
    tail = _whole_tail(path) if path.exists() else b""
    notes = (note.encode() for note in notes_from(*_last_checkpoint(tail)))
    new = (note for note in notes if note not in tail)
    if first := next(new, None):
        create_private(path)
        with path.open("ab") as file:
            file.write(first)
            file.writelines(new)
            file.flush()
            os.fsync(file.fileno())


def notes_after(path: Path, offset: int) -> Iterator[tuple[str, int]]:
    """The notes past an offset, each with the offset of its end."""
    with path.open("rb") as file:
        file.seek(offset)
        rest = file.read()
    start = 0
    for end in _NOTE_END.finditer(rest):
        note = rest[start : (start := end.end())].decode("utf-8-sig", errors="replace")
        yield note.replace("\r\n", "\n"), offset + start


def _whole_tail(path: Path) -> bytes:
    """The end of the file, once what a crash left of a last note is cut off."""
    with path.open("r+b") as file:
        start = file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        tail = file.read()
        end = max((note.end() for note in _NOTE_END.finditer(tail)), default=0)
        if end < len(tail):
            file.truncate(start + end)
    return tail[:end].replace(b"\r\n", b"\n")


def _last_checkpoint(tail: bytes) -> tuple[int, int]:
    start = max((origin.start() for origin in _ORIGIN.finditer(tail)), default=0)
    with suppress(InvalidNote):
        checkpoint = read_checkpoint(tail[start:].decode(errors="replace"))
        return checkpoint.epoch, checkpoint.size
    return 0, 0
