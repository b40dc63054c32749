"""Save both sides of a fork, for someone who trusts neither the house nor the auditor.

Two checkpoints that no one log can have are the proof. The events show what was changed.
"""

from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import chain, islice, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from ops.audit.event_file import LINES_AT_ONCE
from ops.audit.served_log import ServedLog
from ops.audit.watch.following import Forked
from ops.audit.watch.mirror import Mirror
from ops.errors import CouldNotRun
from service.clock import Instant
from service.domain.audit.conduct.concerns import Concern, ConcernKind
from service.domain.audit.conduct.epochs import lost_events
from service.integrity import export_files as files
from service.log.checkpoints import Checkpoint, read_checkpoint
from service.log.notes import InvalidNote
from service.store.files.durable import move_durably, write_durably

_MOST_EVENTS = 10_000  # of each side of a shard; the mirror and the server have the rest


def save_evidence(
    mirror: Mirror, served: ServedLog, fork: Forked, now: Instant
) -> tuple[Path, list[Concern]]:
    """Save the evidence of a fork. Give its folder, and a concern if a restore caused it.

    If an earlier folder proves as much, that one is given, as it was.
    """
    signed = _checkpoints(fork)
    with TemporaryDirectory(prefix=".evidence-", dir=mirror.folder) as scratch:
        (draft := Path(scratch) / "draft").mkdir(mode=0o700)
        shared = _save_sides(mirror, served, fork, draft)
        name = _fingerprint(mirror, fork, signed, shared)
        if not (folder := min(mirror.folder.glob(f"evidence-*-{name}"), default=None)):
            folder = mirror.folder / f"evidence-{now.replace(':', '')}-{name}"
            move_durably(draft, folder)
    return folder, list(_restores(mirror, fork, signed, shared))


def new_epoch(epoch: int, lost: str, count: int = 0) -> Concern:
    return Concern(ConcernKind.NEW_EPOCH, f"A restore began epoch {epoch}. {lost}", count)


def _checkpoints(fork: Forked) -> list[Checkpoint]:
    try:
        return [read_checkpoint(note) for note in fork.notes.values()]
    except InvalidNote:
        return []


def _fingerprint(
    mirror: Mirror, fork: Forked, signed: list[Checkpoint], shared: dict[int, int]
) -> str:
    """What the evidence shows, which stays the same while the other log merely grows."""
    held = [(shard.size, shard.note) for shard in mirror.shards]
    faults = [(fault.kind, fault.shard) for fault in fork.faults]
    # Only a checkpoint that reaches past the shared events commits the house to the other side.
    proved = [each.shard for each in signed if each.size > shared.get(each.shard, each.size)]
    epochs = sorted({each.epoch for each in signed})
    return sha256(msgspec.json.encode([held, faults, shared, proved, epochs])).hexdigest()[:12]


def _save_sides(mirror: Mirror, served: ServedLog, fork: Forked, folder: Path) -> dict[int, int]:
    """Save both sides of a fork, and say how many events they share in each shard at fault."""
    for shard, held in enumerate(mirror.shards):
        for side, note in (("held", held.note), ("served", fork.notes.get(shard))):
            if note:
                write_durably(folder / side / files.checkpoint_file(shard), note.encode())
    shared = {}
    for shard, size in enumerate(fork.sizes or ()):
        if any(fault.shard == shard for fault in fork.faults):
            with suppress(CouldNotRun):  # a house that was caught may stop answering
                shared[shard] = _save_events(mirror, served, shard, size, folder)
    return shared


def _save_events(mirror: Mirror, served: ServedLog, shard: int, size: int, folder: Path) -> int:
    """Save both sides' events from their first difference on, and say how many come before it."""
    pages = (
        served.lines(shard, after, min(LINES_AT_ONCE, size - after)).splitlines()
        for after in range(0, size, LINES_AT_ONCE)
    )
    pairs = zip_longest(mirror.shards[shard].lines(0), chain.from_iterable(pages))
    shared = 0
    for pair in pairs:
        if pair[0] != pair[1]:
            sides = zip(pair, *islice(pairs, _MOST_EVENTS - 1), strict=True)
            for side, lines in zip(("held", "served"), sides, strict=True):
                path = folder / side / f"shard-{shard:04}.from-{shared + 1}.jsonl"
                write_durably(path, b"".join(line + b"\n" for line in lines if line is not None))
            break
        shared += 1
    return shared


def _restores(
    mirror: Mirror, fork: Forked, served: list[Checkpoint], shared: dict[int, int]
) -> Iterator[Concern]:
    """The concern about a restore. Its lost events are counted from the mirror, not on trust."""
    epoch = max((each.epoch for each in served), default=0)
    if epoch <= mirror.house().latest.epoch:
        return
    left = {each.shard: each.size for each in served} | shared
    signed = {shard.number: shard.signed for shard in mirror.shards if shard.number in left}
    count, spans = lost_events(left, signed)
    least, where = "" if fork.sizes else "at least ", f" ({spans})" if spans else ""
    yield new_epoch(epoch, f"Signed events lost: {least}{count:,}{where}.", count)
