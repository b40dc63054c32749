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
_NOTE_END = re.compile(NOTE_END.pattern.encode(), re.MULTILINE)


def extend_cosignatures(path: Path, notes_from: NotesFrom) -> None:
    """Add the notes that the file lacks. Without any, no file is made.

    The last checkpoint is asked for again, since another witness may have cosigned it since.
    """
    last = _last_notes(path) if path.exists() else []
    epoch = size = 0
    with suppress(IndexError, InvalidNote):
        checkpoint = read_checkpoint(last[-1])
        epoch, size = checkpoint.epoch, checkpoint.size
    new = (note.encode() for note in notes_from(epoch, size) if note not in last)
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


def _last_notes(path: Path) -> list[str]:
    """The notes at the file's end. What a crash left of one more is cut off."""
    start = max(path.stat().st_size - _TAIL_BYTES, 0)
    notes = list(notes_after(path, start))
    if (end := notes[-1][1] if notes else start) < path.stat().st_size:
        os.truncate(path, end)
    return [note.lstrip() for note, _ in notes]
