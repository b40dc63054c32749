"""What the house hands a player to show that their events are in the signed log."""

from msgspec import Struct

from service.log.receipts import Receipt


class ProvenEvent(Struct, frozen=True):
    position: int
    raw: str
    proof: list[str]


class EventsProof(Struct, frozen=True):
    """Events of one shard, each with its path to the root that `checkpoint` signs."""

    shard: int
    checkpoint: str
    events: list[ProvenEvent]


class HandProof(EventsProof, frozen=True):
    """A hand's events, with what a reader who holds only the first log key needs beside them.

    `rotations` lead from that key to the present one. `store` proves `StoreCreated`, which gives
    the currency. It is None if shard 0 can prove nothing. For a seamless hand `account` proves the
    account's opening, which may name a brand and a currency of its own.
    """

    rotations: tuple[str, ...]
    store: EventsProof | None
    account: EventsProof | None


class HistoryProof(Struct, frozen=True):
    """A proof of a history's last event, which by its chain stands for them all.

    `rotations` lead from the first log key to the present one. `inclusion` is None until a
    checkpoint reaches the event.
    """

    receipt: Receipt
    rotations: list[str]
    inclusion: EventsProof | None
