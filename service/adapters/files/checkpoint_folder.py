"""What is known of the log outside Redis, so that a Redis that lost events cannot hide it.

`latest.json` holds the last checkpoints signed. An empty file `missing-…` names an event that some
process found the log to lack. Every process reads the folder, and refuses a log that is behind it.
"""

import re
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec
from msgspec import Struct

from service.adapters.files.durable import write_durably
from service.log.checkpoints import CheckpointSet
from service.refusals import Unavailable

_MISSING = re.compile(r"missing-[0-9]+-([0-9]+)-([0-9]+)-(.*)")
_decoder = msgspec.json.Decoder(CheckpointSet)


class CheckpointsUnusable(Unavailable):
    """The checkpoint folder cannot be read, or does not go with this log."""


class Watermark(Struct, frozen=True):
    """An event that a shard must hold. `command`, if known, is the id of the one that wrote it."""

    shard: int
    position: int = 0
    command: str = ""


class CheckpointFolder:
    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / "checkpoints"
        self.lock = self.path / "lock"  # held from reading the last checkpoints to saving the next
        self._latest = self.path / "latest.json"

    def read(self) -> CheckpointSet:
        try:
            return _decoder.decode(self._latest.read_bytes())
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
