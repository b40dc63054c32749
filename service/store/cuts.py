"""A moment of the whole log, taken while play goes on. It needs no index and no secret."""

from msgspec import Struct

from service.casino import Casino
from service.log.checkpoints import SignedCheckpoint


class Cut(Struct, frozen=True):
    """Each shard's size, which lies between commands and not before its checkpoint."""

    sizes: list[int]
    checkpoints: tuple[SignedCheckpoint, ...]


def take_cut(casino: Casino) -> Cut:
    """Shards share no order, but their events name the house's, and a closed day names their sizes.

    So the sizes are read between two readings of shard 0, and again if the house changed there.
    """
    log, checkpoints = casino.log, casino.notary.latest().items
    before = log.sizes()[0]
    while True:
        sizes, after = log.sizes(), log.sizes()[0]
        between = log.scan(0, before, after - before) if after > before else []
        if not any(b'"history":"house"' in raw for _, raw in between):
            return Cut(sizes, checkpoints)
        before = after
