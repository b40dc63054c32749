"""Receipts: the house's signature that an event, and so all before it, is in a history."""

import re

from msgspec import Struct

from service.log.notes import InvalidNote, Signer, text_of

_TITLE = "fortunes-tower receipt v1\n"
_TEXT = re.compile(_TITLE + r"(\S+)/([0-9]{1,15})\n(\S+)\n([0-9]{1,15})\n([0-9a-f]{64})\n")


class Mark(Struct, frozen=True):
    """Which event a receipt is for, and where it is stored."""

    history: str
    seq: int
    shard: int
    position: int
    hash: str


class Receipt(Mark, frozen=True):
    note: str


class Promise(Struct, frozen=True):
    """What a receipt's note says: the only part of it that is signed."""

    store: str
    epoch: int
    history: str
    seq: int
    hash: str


def is_receipt(note: str) -> bool:
    return note.startswith(_TITLE)


def read_receipt(note: str) -> Promise:
    if not (parts := _TEXT.fullmatch(text_of(note))):
        raise InvalidNote("The note is not a receipt.")
    store, epoch, history, seq, event_hash = parts.groups()
    return Promise(store, int(epoch), history, int(seq), event_hash)


def sign_receipt(signer: Signer, store: str, epoch: int, mark: Mark) -> Receipt:
    note = signer.sign(f"{_TITLE}{store}/{epoch}\n{mark.history}\n{mark.seq}\n{mark.hash}\n")
    return Receipt(mark.history, mark.seq, mark.shard, mark.position, mark.hash, note)
