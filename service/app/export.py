"""Choose where an export ends in each shard, while play goes on. It needs no index or secret."""

from msgspec import Struct

from service.app.casino import Casino
from service.log.checkpoints import SignedCheckpoint


class ExportBounds(Struct, frozen=True):
    """Each shard's size, which lies between commands and not before its checkpoint."""

    sizes: list[int]
    checkpoints: tuple[SignedCheckpoint, ...]


def export_bounds(casino: Casino) -> ExportBounds:
    """Sizes at which no exported event refers to an event that is not exported.

    Players' events refer to the house's, and a closed day refers to every shard's size. So the
    sizes are read between two readings of shard 0, and read again if a house event came in between.
    """
    log, checkpoints = casino.log, casino.checkpoints.latest().items
    before = log.sizes()[0]
    while True:
        sizes, after = log.sizes(), log.sizes()[0]
        between = log.scan(0, before, after - before) if after > before else []
        if not any(b'"history":"house"' in raw for _, raw in between):
            return ExportBounds(sizes, checkpoints)
        before = after
