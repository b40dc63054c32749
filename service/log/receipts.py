"""Receipts: the house's signed word that an event, and so all before it, is in a history."""

from msgspec import Struct

from service.log.notes import Signer


class Mark(Struct, frozen=True):
    """Which event a receipt is for, and where it is stored."""

    history: str
    seq: int
    shard: int
    position: int
    hash: str


class Receipt(Mark, frozen=True):
    note: str


def receipt_text(store: str, epoch: int, history: str, seq: int, event_hash: str) -> str:
    return f"fortunes-tower receipt v1\n{store}/{epoch}\n{history}\n{seq}\n{event_hash}\n"


def sign_receipt(signer: Signer, store: str, epoch: int, mark: Mark) -> Receipt:
    note = signer.sign(receipt_text(store, epoch, mark.history, mark.seq, mark.hash))
    return Receipt(mark.history, mark.seq, mark.shard, mark.position, mark.hash, note)
