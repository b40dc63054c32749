"""Checkpoints kept in the data folder, where the database is SQLite.

`latest.json` holds the last checkpoints signed. An empty file `missing-…` names an event that some
process found the log to lack. Every process reads the folder, and refuses a log that is behind it.
"""

import os
import re
import tempfile
import time
from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec

from service.log.checkpoints import CheckpointSet, Watermark
from service.refusals import Unavailable
from service.store.files.durable import locked, write_durably

_MISSING = re.compile(r"missing-[0-9]+-([0-9]+)-([0-9]+)-(.*)")
_DRAFT_SECONDS = 60  # far longer than a save takes
_decode = lru_cache(1)(msgspec.json.Decoder(CheckpointSet).decode)  # it is read 50 times a second


class CheckpointsUnusable(Unavailable):
    """The checkpoint folder cannot be read or written, or does not go with this log."""


class CheckpointFolder:
    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / "checkpoints"
        self._latest = self.path / "latest.json"

    def poll(self) -> tuple[CheckpointSet, list[Watermark]]:
        saved = self.read()
        return saved, self._missing(saved.epoch)

    def locked(self, wait: bool = True) -> AbstractContextManager[None]:
        return locked(self.path / "lock", wait)

    def read(self) -> CheckpointSet:
        try:
            return _decode(self._latest.read_bytes())
        except FileNotFoundError:
            return CheckpointSet()
        except (OSError, ValueError):
            raise CheckpointsUnusable(
                "checkpoints/latest.json in the data folder cannot be read."
                " Put it back from a backup."
            ) from None

    def save(self, checkpoints: CheckpointSet) -> None:
        self._remove_old_drafts()
        try:
            if (last := self.read()).items and last.epoch != checkpoints.epoch:
                write_durably(self.path / f"epoch-{last.epoch}.json", self._latest.read_bytes())
            write_durably(self._latest, msgspec.json.encode(checkpoints) + b"\n")
        except OSError as error:
            raise CheckpointsUnusable(_cannot_save(error)) from error

    def why_unwritable(self) -> str | None:
        """Why the next checkpoints could not be saved, found by writing as much to a spare file."""
        try:
            size = self._latest.stat().st_size if self._latest.exists() else 1
            folder = self.path if self.path.exists() else self.path.parent
            with tempfile.TemporaryFile(dir=folder, prefix=".") as trial:
                trial.write(bytes(size))
        except OSError as error:
            return _cannot_save(error)
        return None

    def _missing(self, epoch: int) -> list[Watermark]:
        try:
            names = os.listdir(self.path)  # noqa: PTH208 - `glob` takes several times as long
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return []
        found = (_MISSING.fullmatch(name) for name in names if name.startswith(f"missing-{epoch}-"))
        return [Watermark(int(name[1]), int(name[2]), unquote(name[3])) for name in found if name]

    def note_missing(self, epoch: int, watermark: Watermark) -> None:
        write_durably(self._file_of(epoch, watermark), b"")

    def note_found(self, epoch: int, watermark: Watermark) -> None:
        self._file_of(epoch, watermark).unlink(missing_ok=True)

    def _remove_old_drafts(self) -> None:
        """Delete the temporary files of processes that were killed while they saved."""
        for draft in self.path.glob(".????????"):
            with suppress(OSError):
                if draft.stat().st_mtime < time.time() - _DRAFT_SECONDS:
                    draft.unlink()

    def _file_of(self, epoch: int, watermark: Watermark) -> Path:
        command = quote(watermark.command, safe="")
        return self.path / f"missing-{epoch}-{watermark.shard}-{watermark.position}-{command}"


def _cannot_save(error: OSError) -> str:
    return (
        f"Checkpoints cannot be saved in the data folder: {error.strerror}. Until they can, nothing"
        " new is signed, and a Redis that lost events could go unnoticed. Make room on that disk."
    )
