"""Proofs against the latest checkpoints. Nothing is proved for a size that is not yet signed."""

from collections.abc import Sequence

from service.casino import Casino
from service.domain.audit.reports.proofs import EventsProof, HandProof, ProvenEvent
from service.log.checkpoints import SignedCheckpoint
from service.log.envelope import CorruptLog
from service.refusals import Conflict, NotFound


class ShardNotFound(NotFound):
    """The store has no shard of this number."""


class NotYetCheckpointed(Conflict):
    """No checkpoint reaches that far yet."""


def check_shard(casino: Casino, shard: int) -> None:
    if shard >= casino.log.shards:
        raise ShardNotFound(f"The shards are numbered 0 to {casino.log.shards - 1}.")


def checkpoint_reaching(casino: Casino, shard: int, position: int) -> SignedCheckpoint:
    check_shard(casino, shard)
    checkpoint = casino.checkpoints.latest().of(shard)
    if checkpoint is None or checkpoint.size < position:
        raise NotYetCheckpointed(
            f"Shard {shard} is signed as far as {checkpoint.size if checkpoint else 0}, not"
            f" {position}. A new event is signed for within seconds."
        )
    return checkpoint


def prove_events(casino: Casino, shard: int, lines: Sequence[tuple[int, str]]) -> EventsProof:
    """`lines` are the events' positions, each with the text to show for it."""
    checkpoint = checkpoint_reaching(casino, shard, lines[-1][0])
    events = [
        ProvenEvent(
            position,
            text,
            [node.hex() for node in casino.tree.inclusion(shard, position, checkpoint.size)],
        )
        for position, text in lines
    ]
    return EventsProof(shard, checkpoint.note, events)


def with_store_and_keys(
    casino: Casino, hand: EventsProof, account: EventsProof | None
) -> HandProof:
    created = casino.house.refresh().entries[0]
    try:
        store = prove_events(casino, 0, [(created.position, created.raw.decode())])
    except (NotYetCheckpointed, CorruptLog):
        store = None  # a damaged shard 0 must not keep another shard's hands from being proved
    # Read after the checkpoints, so that the rotations reach the keys that signed them.
    rotations = casino.house.refresh().latest.rotations
    return HandProof(hand.shard, hand.checkpoint, hand.events, rotations, store, account)
