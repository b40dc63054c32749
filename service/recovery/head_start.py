"""Start from what the read models have folded, so that a restore's cost does not grow with the log.

Their tree must still lead to the signed roots. Finding damage in old events is the scrub's work.
"""

from service.domain.audit.faults import FaultKind
from service.domain.audit.soundness import Folded
from service.log.checkpoints import CheckpointSet
from service.log.envelope import HOUSE, Line
from service.projections.histories.projection import STATES, HistoryIndex
from service.projections.tree import TILE, Tree
from service.recovery.choice import Start
from service.store.database import archive, cursors, findings, positions
from service.store.database.connection import Database
from service.store.database.identity import read_identity
from service.store.log import Log
from service.store.refusals import IndexIncomplete

PROJECTIONS = (HistoryIndex.name, Tree.name)  # play and signing need these, and no others


def starts(log: Log, tree: Tree, signed: CheckpointSet) -> dict[int, Start]:
    """Where each shard's restore may start: past what is signed, indexed, hashed and trimmed.

    There is none if the read models are another version's, or have found damage other than a Redis
    that is behind.
    """
    database, found = log.database, {}
    versions = identity.versions if (identity := read_identity(database)) else {}
    if any(versions.get(each.name) != each.version for each in (HistoryIndex, Tree)):
        return {}
    faults = (f for f in findings.read_findings(database) if f.kind is not FaultKind.IMPROBABLE)
    if any(fault.kind is not FaultKind.LOG_CUT or fault.seq is not None for fault in faults):
        return {}
    hashed, indexed = (cursors.positions(database, name) for name in (Tree.name, HistoryIndex.name))
    for shard, sizes in enumerate(zip(signed.sizes, hashed, indexed, strict=False)):
        first = log.streams.first_position(shard)
        size = min(*sizes, first - 1) if first else min(sizes)
        size -= size % TILE
        house = [line for line in _house_lines(database, shard) if line[0] <= size]
        found[shard] = Start(size, tree.frontier(shard, size).peaks, house)
    return found


def folded(database: Database, shard: int) -> Folded:
    """The shard as far as the database has indexed it."""
    with database.snapshot():
        states, players = STATES.load_all(database, shard), []
        for history in states.keys() - {HOUSE}:
            state = states[history]
            last = state.positions or positions.positions_of(
                database, shard, history, [state.count]
            )
            if not last or state.count != state.player.head.seq:  # as in a history that has forked
                raise IndexIncomplete(shard)
            players.append((state.player, last[-1]))
        size = cursors.positions(database, HistoryIndex.name)[shard]
        return Folded(size, _house_lines(database, shard), players)


def _house_lines(database: Database, shard: int) -> list[Line]:
    state = STATES.load(database, shard, [HOUSE]).get(HOUSE)
    seqs = range(1, state.count + 1 if state else 0)
    wanted = positions.positions_of(database, shard, HOUSE, seqs)
    found = archive.lines_at(database, shard, wanted)
    if len(wanted) != len(seqs) or not found.keys() >= set(wanted):
        raise IndexIncomplete(shard)
    return [(position, found[position]) for position in wanted]
