"""Proofs against the latest checkpoints. Nothing is proved for a size that is not yet signed."""

from collections.abc import Sequence

from service.domain.audit.reports.proofs import EventsProof, HandProof, ProvenEvent
from service.log.checkpoints import SignedCheckpoint
from service.log.envelope import CorruptLog
from service.projections.tree import Tree
from service.refusals import Conflict, NotFound
from service.store.house import HouseStore
from service.store.log import Log


class ShardNotFound(NotFound):
    """The store has no shard of this number."""


class NotYetCheckpointed(Conflict):
    """No checkpoint reaches that far yet."""


class Prover:
    def __init__(self, log: Log, house: HouseStore, tree: Tree) -> None:
        self._log, self._house, self._tree = log, house, tree

    def check_shard(self, shard: int) -> None:
        if shard >= self._log.shards:
            raise ShardNotFound(f"The shards are numbered 0 to {self._log.shards - 1}.")

    def checkpoint_reaching(self, shard: int, position: int) -> SignedCheckpoint:
        self.check_shard(shard)
        checkpoint = self._log.watermarks.saved.of(shard)
        if checkpoint is None or checkpoint.size < position:
            raise NotYetCheckpointed(
                f"Shard {shard} is signed as far as {checkpoint.size if checkpoint else 0}, not"
                f" {position}. A new event is signed for within seconds."
            )
        return checkpoint

    def prove_events(self, shard: int, lines: Sequence[tuple[int, str]]) -> EventsProof:
        """Prove events under a checkpoint. `lines` has each position, and its text to show."""
        checkpoint = self.checkpoint_reaching(shard, lines[-1][0])
        events = [
            ProvenEvent(
                position,
                text,
                [node.hex() for node in self._tree.inclusion(shard, position, checkpoint.size)],
            )
            for position, text in lines
        ]
        return EventsProof(shard, checkpoint.note, events)

    def with_store_and_keys(self, hand: EventsProof, account: EventsProof | None) -> HandProof:
        created = self._house.refresh().entries[0]
        try:
            store = self.prove_events(0, [(created.position, created.raw.decode())])
        except (NotYetCheckpointed, CorruptLog):
            store = None  # a damaged shard 0 must not keep another shard's hands from being proved
        # Read after the checkpoints, so that the rotations reach the keys that signed them.
        rotations = self._house.refresh().latest.rotations
        return HandProof(hand.shard, hand.checkpoint, hand.events, rotations, store, account)
