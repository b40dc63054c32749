"""Bring the cosignatures of an export or a mirror up to date."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from ops.client.api import Refused
from service.integrity.export_files import cosignatures_file
from service.integrity.witnesses.cosignature_file import extend_cosignatures
from service.log.checkpoints import ExportBounds, read_checkpoint
from service.refusals import Refusal

CosignedFrom = Callable[[int, int, int], Iterable[str]]  # a shard's notes from an epoch and size on


def copy_cosignatures(cosigned: CosignedFrom, bounds: ExportBounds, out: Path) -> str | None:
    """Copy the cosignatures, or say why not: the events are worth having without them."""
    try:
        for newest in bounds.checkpoints:
            path = out / cosignatures_file(newest.shard)
            extend_cosignatures(path, partial(_up_to, cosigned, newest.note))
    except (Refused, Refusal) as error:
        return str(error)
    return None


def _up_to(cosigned: CosignedFrom, newest: str, epoch: int, size: int) -> Iterator[str]:
    """A checkpoint cosigned while the events were being copied may sign more than were copied."""
    last = read_checkpoint(newest)
    for note in cosigned(last.shard, epoch, size):
        checkpoint = read_checkpoint(note)
        if (checkpoint.epoch, checkpoint.size) > (last.epoch, last.size):
            return
        yield note
