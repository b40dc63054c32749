"""Read each shard again from its start, round and round, to find damage behind the readers.

A page of events is held to the tree, and the tree to the signed checkpoint. The scrub only hashes;
where it finds a change, it sends the verifier through the shard again to say what the change was.
"""

import random
from collections.abc import Iterator

from service.adapters.findings import is_recorded, recording
from service.adapters.log import IndexIncomplete, LogBehind
from service.app.casino import Casino
from service.domain.audit.faults import Fault, FaultKind
from service.log.checkpoints import read_checkpoint
from service.log.envelope import CorruptLog
from service.projections.runner import Cursor, move_cursor, read_cursor
from service.projections.tree import TILE

NAME = "scrub"
_PAGE = 64 * TILE
_LEAST_TURN = 4 * TILE  # what a shard's turn costs beside its events


def scrub(casino: Casino, events: int) -> None:
    """Check about this many events, in shards taken at random."""
    _check_reach(casino)
    shards = random.sample(range(casino.log.shards), casino.log.shards)
    while shards and events > 0:
        shard = shards.pop(0)
        checked, has_more = _check_page(casino, shard)
        events -= max(checked, _LEAST_TURN)
        shards += [shard] * has_more


def check_roots(casino: Casino) -> None:
    """Hold every tree to its checkpoint. Right after a rebuild, that is a whole round."""
    for shard in range(casino.log.shards):
        cursor, tree = (read_cursor(casino.log, name, shard) for name in (NAME, casino.tree.name))
        if cursor and tree:
            _store(casino, cursor, cursor.position, list(_check_root(casino, shard, tree.position)))


def _check_reach(casino: Casino) -> None:
    """What stops every other worker: a log that is behind, or a house that cannot be read."""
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
        if cursor := read_cursor(casino.log, NAME, fault.shard or 0):
            _store(casino, cursor, cursor.position, [fault])


def _check_page(casino: Casino, shard: int) -> tuple[int, bool]:
    """How many events were checked, and whether this round of the shard has more."""
    cursor, tree = (read_cursor(casino.log, name, shard) for name in (NAME, casino.tree.name))
    if cursor is None or tree is None:
        return 0, False
    start = min(cursor.position, tree.position - tree.position % TILE)
    count = min(_PAGE, tree.position - start)
    faults = list(_compare(casino, shard, start, count))
    has_more = start + count < tree.position
    if start == 0 or not has_more:
        faults += _check_root(casino, shard, tree.position)
    _store(casino, cursor, start + count if has_more else 0, faults)
    return count, has_more


def _compare(casino: Casino, shard: int, start: int, count: int) -> Iterator[Fault]:
    lines = casino.log.scan(shard, start, count) if count else []
    try:
        for first in casino.tree.changed_tiles(shard, start, lines):
            detail = f"One of the events {first + 1} to {first + TILE}, or the tree, was changed."
            yield Fault(FaultKind.WRONG_ROOT, detail, shard, first + 1)
    except CorruptLog as error:
        yield Fault(FaultKind.WRONG_ROOT, str(error), shard)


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


def _store(casino: Casino, cursor: Cursor, position: int, faults: list[Fault]) -> None:
    log, keys = casino.log, cursor.keys
    new = [fault for fault in faults if not is_recorded(log, keys, fault)]
    writes = [*recording(keys, new), *casino.verifier.starting_over(keys)] if new else []
    if writes or position != cursor.position:  # an idle store is not written to
        move_cursor(log, cursor, position, writes)
