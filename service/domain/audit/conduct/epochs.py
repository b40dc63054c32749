"""Concerns about restores. Each starts a new epoch, behind which a house could hide a fork."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from service.domain.audit.conduct.concerns import Concern, ConcernKind
from service.domain.events.house import LogRestored
from service.domain.house.timeline import Timeline
from service.log.checkpoints import Checkpoint, read_checkpoint
from service.log.notes import InvalidNote


def epoch_concerns(house: Timeline, known: Iterable[Checkpoint] = ()) -> Iterator[Concern]:
    """A concern for each restore, which counts the signed events that it lost.

    The house lists the checkpoints that it left behind, and could leave some out. `known` are those
    that the auditor or a witness kept.
    """
    kept = list(known)
    for before, entry in zip(house.states, house.entries, strict=False):
        if isinstance(restore := entry.record.data, LogRestored) and restore.epoch > before.epoch:
            ended = [each for each in kept if before.epoch <= each.epoch < restore.epoch]
            yield _concern(restore, before.epoch, ended, entry.record.at)


def lost_events(left: Mapping[int, int], signed: Mapping[int, int]) -> tuple[int, str]:
    """How many signed events lie past the sizes that a restore `left` each shard, and which."""
    spans = [(shard, left.get(shard, 0), size) for shard, size in sorted(signed.items())]
    listed = ", ".join(f"shard {shard} from {a + 1} to {b}" for shard, a, b in spans if a < b)
    return sum(b - a for _, a, b in spans if a < b), listed


def _concern(restore: LogRestored, last_epoch: int, kept: list[Checkpoint], at: str) -> Concern:
    admitted, sizes = list(_readable(restore.checkpoints)), dict(enumerate(restore.sizes))
    # In order of size, so that the furthest checkpoint of each shard stays.
    signed = {c.shard: c.size for c in sorted([*admitted, *kept], key=lambda each: each.size)}
    count, spans = lost_events(sizes, signed)
    lost = {shard for shard, size in signed.items() if size > sizes.get(shard, 0)}
    detail = f"A restore began epoch {restore.epoch} on {at[:10]}. Reason: {restore.reason!r}."
    if lost:
        detail += f" Signed events lost: {count:,} ({spans})."
    if changed := sorted({each.shard for each in admitted} - lost):
        detail += f" Shards whose signed events were replaced: {', '.join(map(str, changed))}."
    if not (lost or changed):
        detail += " It lost no event that a known checkpoint signs."
    if restore.epoch > last_epoch + 1:
        detail += f" The log lacks all of epoch {restore.epoch - 1}."
    return Concern(ConcernKind.NEW_EPOCH, detail, count, at=at)


def _readable(notes: Iterable[str]) -> Iterator[Checkpoint]:
    for note in notes:
        with suppress(InvalidNote):
            yield read_checkpoint(note)
