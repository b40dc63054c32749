"""Checkpoints kept in the data folder, where the database is SQLite.

`latest.json` holds the last checkpoints signed. An empty file `missing-…` names an event that some
process found the log to lack. Every process reads the folder, and refuses a log that is behind it.
"""

import re
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec

from service.adapters.files.durable import locked, write_durably
from service.log.checkpoints import CheckpointSet, Watermark
from service.refusals import Unavailable

_MISSING = re.compile(r"missing-[0-9]+-([0-9]+)-([0-9]+)-(.*)")
_decode = lru_cache(1)(msgspec.json.Decoder(CheckpointSet).decode)  # it is read 50 times a second


class CheckpointsUnusable(Unavailable):
    """The checkpoint folder cannot be read, or does not go with this log."""


class CheckpointFolder:
    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / "checkpoints"
        self._latest = self.path / "latest.json"

    def poll(self) -> tuple[CheckpointSet, list[Watermark]]:
        saved = self.read()
        return saved, self.missing(saved.epoch)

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
        write_durably(self._latest, msgspec.json.encode(checkpoints) + b"\n")

    def start_epoch(self, store: str, epoch: int) -> None:
        """Put the last epoch's checkpoints aside, where they stay as evidence."""
        if (last := self.read()).items:
            write_durably(self.path / f"epoch-{last.epoch}.json", self._latest.read_bytes())
        self.save(CheckpointSet(store, epoch))

    def missing(self, epoch: int) -> list[Watermark]:
        names = (_MISSING.fullmatch(path.name) for path in self.path.glob(f"missing-{epoch}-*"))
        return [Watermark(int(name[1]), int(name[2]), unquote(name[3])) for name in names if name]

    def note_missing(self, epoch: int, watermark: Watermark) -> None:
        write_durably(self._file_of(epoch, watermark), b"")

    def note_found(self, epoch: int, watermark: Watermark) -> None:
        self._file_of(epoch, watermark).unlink(missing_ok=True)

    def _file_of(self, epoch: int, watermark: Watermark) -> Path:
        command = quote(watermark.command, safe="")
        return self.path / f"missing-{epoch}-{watermark.shard}-{watermark.position}-{command}"
