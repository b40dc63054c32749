"""Checkpoints: the house's signature on the first `size` events of a shard."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable

from msgspec import Struct

from service.log.notes import InvalidNote, Signer, VerifierKey, open_note, text_of

_TEXT = re.compile(
    r"fortunes-tower/([^/\s]+)/([0-9]{1,15})/([0-9]{1,4})\n([0-9]{1,15})\n([A-Za-z0-9+/]{43}=)\n"
)


class SignedCheckpoint(Struct, frozen=True):
    shard: int
    size: int
    note: str


class CheckpointSet(Struct, frozen=True):
    """One checkpoint for each shard, all signed together. It is empty until the first signing."""

    store: str = ""
    epoch: int = 1
    items: tuple[SignedCheckpoint, ...] = ()

    @property
    def sizes(self) -> list[int]:
        return [item.size for item in self.items]

    @property
    def reach(self) -> tuple[int, int]:
        """A key for sorting sets: the later of two has the greater reach."""
        return self.epoch, sum(self.sizes)

    def of(self, shard: int) -> SignedCheckpoint | None:
        return self.items[shard] if shard < len(self.items) else None


class Watermark(Struct, frozen=True):
    """An event that a shard must still hold, or else events were lost."""

    shard: int
    position: int = 0
    command: str = ""  # the id of its command, if known, or other text that its line has


class Checkpoint(Struct, frozen=True):
    store: str
    epoch: int
    shard: int
    size: int
    root: bytes

    @property
    def origin(self) -> str:
        return origin_line(self.store, self.epoch, self.shard)

    def sign(self, signer: Signer) -> SignedCheckpoint:
        note = signer.sign(f"{self.origin}\n{self.size}\n{b64encode(self.root).decode()}\n")
        return SignedCheckpoint(self.shard, self.size, note)


def origin_line(store: str, epoch: int, shard: int) -> str:
    """A checkpoint's first line, by which a witness tells one log from another."""
    return f"fortunes-tower/{store}/{epoch}/{shard}"


def open_checkpoint(note: str, keys: Iterable[VerifierKey]) -> Checkpoint:
    open_note(note, keys)
    return read_checkpoint(note)


def read_checkpoint(note: str) -> Checkpoint:
    """Parse a checkpoint without checking its signature."""
    if not (parts := _TEXT.fullmatch(text_of(note))):
        raise InvalidNote("The note is not a checkpoint.")
    store, epoch, shard, size, root = parts.groups()
    return Checkpoint(store, int(epoch), int(shard), int(size), b64decode(root))


class ExportBounds(Struct, frozen=True):
    """Where an export cuts each shard: between two commands, and not before its checkpoint."""

    sizes: list[int]
    checkpoints: tuple[SignedCheckpoint, ...]

    @property
    def signed(self) -> list[int]:
        """How many events of each shard are signed."""
        sizes = {each.shard: each.size for each in self.checkpoints}
        return [sizes.get(shard, 0) for shard in range(len(self.sizes))]
