"""A moment of the whole log, taken while play goes on. It needs no index and no secret."""

from msgspec import Struct

from service.app.casino import Casino
from service.log.checkpoints import SignedCheckpoint


class ExportBounds(Struct, frozen=True):
    """Each shard's size, which lies between commands and not before its checkpoint."""

    sizes: list[int]
    checkpoints: tuple[SignedCheckpoint, ...]


def export_bounds(casino: Casino) -> ExportBounds:
    """Shards share no order, but their events name the house's, and a closed day names their sizes.

    So the sizes are read between two readings of shard 0, and again if the house changed there.
    """
    log, checkpoints = casino.log, casino.checkpoints.latest().items
    before = log.sizes()[0]
    while True:
        sizes, after = log.sizes(), log.sizes()[0]
        between = log.scan(0, before, after - before) if after > before else []
        if not any(b'"history":"house"' in raw for _, raw in between):
            return ExportBounds(sizes, checkpoints)
        before = after
