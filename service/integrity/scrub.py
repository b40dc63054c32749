"""Read each shard again from its start, over and over, to find damage behind the projections.

A page of the database's events is checked against the tree, and the tree against the signed
checkpoint. The scrub only hashes; where it finds a change, the verifier reads the shard again to
say what changed.
"""

import random
from collections.abc import Iterator

from service.casino import Casino
from service.domain.audit.faults import Fault, FaultKind
from service.log.checkpoints import read_checkpoint
from service.log.envelope import CorruptLog
from service.projections.tree import TILE, Tree
from service.store.database import archive, cursors, findings
from service.store.database.cursors import Cursor
from service.store.refusals import IndexIncomplete, LogBehind

SCRUB = "scrub"  # the name of its cursors

_LEAST_TURN = 24 * TILE  # even a turn with few events takes as long as checking this many


def scrub(casino: Casino, events: int, page: int = 64 * TILE) -> None:
    """Check about this many events, in shards taken at random, a `page` at a time."""
    _hold_forked_shards(casino)
    short = _check_reach(casino)
    shards = [shard for shard in range(casino.log.shards) if shard not in short]
    random.shuffle(shards)
    while shards and events > 0:
        shard = shards.pop(0)
        checked, has_more = _check_page(casino, shard, page)
        events -= max(checked, _LEAST_TURN)
        shards += [shard] * has_more


def check_roots(casino: Casino) -> None:
    """Check each tree's root against its checkpoint. After a rebuild, that checks every event."""
    for shard in range(casino.log.shards):
        standing = _cursors(casino, shard)
        faults = _check_root(casino, shard, standing[Tree.name].position)
        _store(casino, standing[SCRUB], standing[SCRUB].position, list(faults))


def _hold_forked_shards(casino: Casino) -> None:
    """Events in Redis are authentic, so a broken chain among them is a fork, and not decay.

    Only a restore mends a fork, and it drops what the shard stored later. So the shard stops.
    """
    for fault in findings.read_findings(casino.database):
        if fault.kind is FaultKind.BROKEN_CHAIN and (shard := fault.shard) is not None:
            (marks,) = casino.log.streams.marks([shard])
            if (fault.position or 0) > marks.trimmed:
                casino.log.watermarks.hold(shard)


def _check_reach(casino: Casino) -> set[int]:
    """Record as findings the two faults that stop all other jobs: lost events, an unreadable house.

    Gives the shards that have lost events.
    """
    faults = [
        Fault(FaultKind.LOG_CUT, f"The shard has lost its event {w.position}.", w.shard, w.position)
        for w in casino.log.lacking()
    ]
    try:
        casino.house.refresh()
    except CorruptLog as error:
        faults.append(Fault(FaultKind.UNREADABLE, f"The house cannot be read. {error}", 0))
    except (IndexIncomplete, LogBehind):
        pass
    for fault in faults:
        cursor = _cursors(casino, fault.shard or 0)[SCRUB]
        _store(casino, cursor, cursor.position, [fault])
    return {fault.shard or 0 for fault in faults if fault.kind is FaultKind.LOG_CUT}


def _check_page(casino: Casino, shard: int, page: int) -> tuple[int, bool]:
    """How many events were checked, and whether this pass over the shard has more."""
    standing = _cursors(casino, shard)
    hashed = standing[Tree.name].position
    start = min(standing[SCRUB].position, hashed - hashed % TILE)
    end = min(start + page, hashed)
    faults = list(_check_copies(casino, shard, start, end)) if end > start else []
    if start == 0 or end == hashed:
        faults += _check_root(casino, shard, hashed)
    faults += _check_next(casino, shard, standing[archive.NAME].position)
    if not faults or _cursors(casino, shard)[Tree.name].build == standing[Tree.name].build:
        _store(casino, standing[SCRUB], end if end < hashed else 0, faults)
    return end - start, end < hashed


def _check_copies(casino: Casino, shard: int, start: int, end: int) -> Iterator[Fault]:
    """Check the database's events against the tree, and then Redis's against the database's."""
    streams = casino.log.streams
    try:
        archived = archive.lines_between(casino.database, shard, start + 1, end)
        changed = casino.tree.changed_tiles(shard, start, archived)
    except CorruptLog as error:
        yield Fault(FaultKind.WRONG_ROOT, str(error), shard)
        return
    for first in changed:
        events = f"one of the events {first + 1} to {first + TILE}"
        detail = f"In the database, {events}, or the tree, was changed."
        yield Fault(FaultKind.WRONG_ROOT, detail, shard, first + 1)
    if changed:
        return
    recent = dict(streams.between(shard, start + 1, end))
    oldest = streams.first_position(shard)  # read last, so that a trim meanwhile is no false alarm
    for position, raw in archived:
        if position >= oldest and position not in recent:
            detail = f"Event {position} was changed or deleted in Redis. The database's is used."
            yield Fault(FaultKind.TAMPERED, detail, shard, position)
            return
        if recent.get(position, raw) != raw:
            detail = f"Event {position} was changed in Redis, by a holder of the secrets."
            yield Fault(FaultKind.WRONG_ROOT, detail, shard, position)
            return


def _check_root(casino: Casino, shard: int, hashed: int) -> Iterator[Fault]:
    signed = casino.log.watermarks.saved.of(shard)
    if signed is None or signed.size > hashed:
        return
    try:
        if casino.tree.root(shard, signed.size) != read_checkpoint(signed.note).root:
            detail = f"The first {signed.size} events are not those that the checkpoint signs."
            yield Fault(FaultKind.WRONG_ROOT, detail, shard)
    except CorruptLog as error:
        yield Fault(FaultKind.WRONG_ROOT, str(error), shard)


def _check_next(casino: Casino, shard: int, archived: int) -> Iterator[Fault]:
    """Find what blocks a shard's archiving: an event deleted too early, or a foreign entry."""
    streams = casino.log.streams
    (last,), (marks,) = streams.last_ids([shard]), streams.marks([shard])
    if marks.size > 0 and last > (marks.size, 0):
        yield Fault(FaultKind.UNREADABLE, str(streams.incomplete(shard)), shard, marks.size + 1)
    elif last[0] > archived and casino.log.at([(shard, archived + 1)]) == [None]:
        casino.log.watermarks.hold(shard)  # nothing after the gap could ever be archived
        detail = f"Event {archived + 1} of shard {shard} is missing, or is not authentic."
        yield Fault(FaultKind.LOG_CUT, detail, shard)


def _cursors(casino: Casino, shard: int) -> dict[str, Cursor]:
    return {each.projection: each for each in cursors.read_cursors(casino.database, [shard])}


def _store(casino: Casino, cursor: Cursor, position: int, faults: list[Fault]) -> None:
    database, shard = casino.database, cursor.shard
    known = (
        findings.findings_at(database, shard, [f.position or 0 for f in faults]) if faults else []
    )
    new = [fault for fault in faults if fault not in known]
    if new or position != cursor.position:  # an idle store is not written to
        with database.transaction():
            if cursors.move(database, cursor, position) and new:
                database.write(
                    [*casino.verifier.reading_again(shard), findings.recorded(shard, new)]
                )
