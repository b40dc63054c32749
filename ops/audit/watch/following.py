"""Extend a mirror, and only ever by a log that continues it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial

from msgspec.structs import replace

from ops.audit.served_log import ServedLog
from ops.audit.watch.mirror import Mirror
from ops.errors import CouldNotRun
from service.domain.audit.faults import Fault, FaultKind
from service.domain.audit.rules.trust import broken_chain, store_of, unnamed_key
from service.domain.events.house import MAX_SHARDS
from service.log.checkpoints import (
    Checkpoint,
    ExportBounds,
    SignedCheckpoint,
    open_checkpoint,
    read_checkpoint,
)
from service.log.merkle import is_consistent
from service.log.notes import InvalidNote, VerifierKey


class Forked(Exception):
    """The served log does not continue the mirror. `sizes` is None if only `notes` were served."""

    def __init__(
        self, faults: list[Fault], notes: Sequence[SignedCheckpoint], sizes: list[int] | None
    ) -> None:
        self.faults, self.sizes = faults, sizes
        self.notes = {each.shard: each.note for each in notes}


def follow(mirror: Mirror, served: ServedLog, key: VerifierKey, bounds: ExportBounds) -> None:
    """Copy the log up to `bounds`. After Forked the files are as they were: open them again."""
    _check_store(mirror, key, bounds)
    mirror.widen(len(bounds.sizes))
    sizes = [*bounds.sizes, *[0] * (len(mirror.shards) - len(bounds.sizes))]
    held = {(shard.number, shard.note) for shard in mirror.shards}
    new = [each for each in bounds.checkpoints if (each.shard, each.note) not in held]
    with ExitStack() as all_or_none:
        faults = []
        for number, shard in enumerate(mirror.shards):
            all_or_none.enter_context(shard.undone_on(Forked))
            if fault := shard.extend(partial(served.lines, number), sizes[number]):
                faults.append(replace(fault, shard=number))
        if faults := _with_rewritten(faults, list(_against_events(mirror, key, new))):
            raise Forked(faults, bounds.checkpoints, sizes)
    for shard in mirror.shards:
        shard.save()
    for each in new:
        mirror.shards[each.shard].keep_checkpoint(each.note)
    mirror.index.commit()


def check_public_checkpoints(mirror: Mirror, served: ServedLog, key: VerifierKey) -> int:
    """Hold the mirror to what anyone may read, without an auditor's key. Gives the epoch, or 0."""
    notes, keys = served.checkpoints(), mirror.keys_in_force(key)
    try:
        opened = [_open(mirror, each, keys) for each in notes]
    except InvalidNote:
        return 0  # the key may have been rotated in events that the mirror lacks
    if faults := [fault for each in opened if (fault := _against_held(mirror, served, each))]:
        raise Forked(faults, notes, None)
    return max((each.epoch for each in opened), default=0)


def _check_store(mirror: Mirror, key: VerifierKey, bounds: ExportBounds) -> None:
    """Stop if the URL, key and folder are not of one store. That is no fault of the house."""
    store = store_of(key)
    if (held := mirror.house().latest.store) not in ("", store):
        raise CouldNotRun(f"{mirror.folder} holds store {held}, and --log-key is that of {store}.")
    for each in bounds.checkpoints[:1]:
        if (other := read_checkpoint(each.note).store) != store:
            raise CouldNotRun(f"The server has store {other}, and --log-key is that of {store}.")
    if not 0 < len(bounds.sizes) <= MAX_SHARDS:
        raise CouldNotRun(f"The server claims {len(bounds.sizes)} shards.")


def _with_rewritten(in_copying: list[Fault], in_notes: list[Fault]) -> list[Fault]:
    """The faults found in copying, and those in the notes that show a rewritten shard.

    Its other faults follow from the events that were not copied.
    """
    if not in_copying:
        return in_notes
    known = {fault.shard for fault in in_copying}
    rewritten = (fault for fault in in_notes if fault.kind is FaultKind.WRONG_ROOT)
    return [*in_copying, *(fault for fault in rewritten if fault.shard not in known)]


def _against_events(
    mirror: Mirror, key: VerifierKey, notes: Sequence[SignedCheckpoint]
) -> Iterator[Fault]:
    """The faults found by comparing signed checkpoints with the mirror's events."""
    house, keys = mirror.house(), mirror.keys_in_force(key)
    if len(mirror.shards) != house.latest.shards:
        detail = f"The log has {len(mirror.shards)} shards, and the store {house.latest.shards}."
        yield Fault(FaultKind.MISSING_SHARD, detail, 0)
    if fault := unnamed_key(key, house) or broken_chain(key, house):
        yield fault
    for each in notes:
        try:
            checkpoint = _open(mirror, each, keys)
        except InvalidNote as error:
            yield Fault(FaultKind.BAD_SIGNATURE, str(error), each.shard)
            continue
        root = mirror.shards[each.shard].root_at(checkpoint.size)
        if root not in (None, checkpoint.root):
            detail = f"A checkpoint signs other events than the mirror's first {checkpoint.size}."
            yield Fault(FaultKind.WRONG_ROOT, detail, each.shard)
        elif root is None or checkpoint.epoch > house.latest.epoch:
            detail = f"The log lacks events, or the restore, that {checkpoint.origin} signs."
            yield Fault(FaultKind.LOG_CUT, detail, each.shard)


def _against_held(mirror: Mirror, served: ServedLog, new: Checkpoint) -> Fault | None:
    held = mirror.shards[new.shard].checkpoint
    if held is None or held.size == 0:
        return None
    if new.size > held.size:
        proof = served.consistency(new.shard, held.size, new.size)
        agrees = is_consistent(held.size, held.root, new.size, new.root, proof)
    else:
        agrees = mirror.shards[new.shard].root_at(new.size) == new.root
    if not agrees:
        detail = f"A checkpoint does not extend the one of {held.size} events."
        return Fault(FaultKind.WRONG_ROOT, detail, new.shard)
    if new.size < held.size and new.epoch > held.epoch:
        detail = f"The log has {new.size} events, and had {held.size}."
        return Fault(FaultKind.LOG_CUT, detail, new.shard)
    return None


def _open(mirror: Mirror, signed: SignedCheckpoint, keys: list[VerifierKey]) -> Checkpoint:
    checkpoint = open_checkpoint(signed.note, keys)
    is_ours = checkpoint.store == store_of(keys[0]) and checkpoint.shard < len(mirror.shards)
    if not is_ours or checkpoint.shard != signed.shard:
        raise InvalidNote(f"The note is of {checkpoint.origin}.")
    return checkpoint
