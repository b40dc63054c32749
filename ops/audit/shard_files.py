"""One shard of an export or a mirror: its events, latest checkpoint and cosignatures."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from ops.audit.event_file import EventFile
from ops.client.api import Refused
from service.integrity import export_files as files
from service.integrity.witnesses.cosignature_file import extend_cosignatures
from service.log.checkpoints import Checkpoint, ExportBounds, read_checkpoint
from service.refusals import Refusal
from service.store.files.durable import write_durably

CosignedFrom = Callable[[int, int, int], Iterable[str]]  # a shard's notes from an epoch and size on


class ShardFiles(EventFile):
    def __init__(self, folder: Path, number: int) -> None:
        super().__init__(folder / files.events_file(number))
        self.number, self._checkpoint_path = number, folder / files.checkpoint_file(number)
        self.cosignatures_path = folder / files.cosignatures_file(number)

    @property
    def note(self) -> str:
        """The latest checkpoint as it was served, or "" if there is none."""
        return files.read_note(self._checkpoint_path) if self._checkpoint_path.exists() else ""

    @property
    def checkpoint(self) -> Checkpoint | None:
        return files.checkpoint_in(self._checkpoint_path)

    @property
    def signed(self) -> int:
        return checkpoint.size if (checkpoint := self.checkpoint) else 0

    def keep_checkpoint(self, note: str) -> None:
        """Save the checkpoint unless ours is newer, as it can be with several servers."""
        old, new = self.checkpoint, read_checkpoint(note)
        if old is None or (old.epoch, old.size) <= (new.epoch, new.size):
            write_durably(self._checkpoint_path, note.encode())


def copy_cosignatures(cosigned: CosignedFrom, bounds: ExportBounds, out: Path) -> str | None:
    """Copy the cosignatures, or say why not: the events are worth having without them."""
    try:
        for newest in bounds.checkpoints:
            path = out / files.cosignatures_file(newest.shard)
            extend_cosignatures(path, partial(_up_to, cosigned, newest.note))
    except (Refused, Refusal) as error:
        return str(error)
    return None


def _up_to(cosigned: CosignedFrom, newest: str, epoch: int, size: int) -> Iterator[str]:
    """The cosigned notes up to `newest`. A later one would sign events that were not copied."""
    last = read_checkpoint(newest)
    for note in cosigned(last.shard, epoch, size):
        checkpoint = read_checkpoint(note)
        if (checkpoint.epoch, checkpoint.size) > (last.epoch, last.size):
            return
        yield note
