"""What a player's state keeps of their grants of free rounds."""

from hashlib import blake2b

from msgspec import Struct
from msgspec.structs import replace

from service.clock import Instant
from service.domain.events.player import FreeRoundsGranted

MOST_GRANTS = 50  # how many may have rounds left at one time
_REMEMBERED = 1000  # how many references are kept, so that the state stays bounded


class Grant(Struct, frozen=True, gc=False):
    """A grant, and how far it has been played."""

    granted: FreeRoundsGranted
    unplayed: int  # 0 once the grant is cancelled
    won: int = 0  # what its settled hands have paid

    def left(self, epoch: int, at: Instant) -> int:
        """The rounds still to play. A restore ends a grant, as it may have lost played rounds."""
        return self.unplayed if at < self.granted.expires_at and epoch <= self.granted.epoch else 0


class Grants(Struct, frozen=True, gc=False):
    """A player's current grants, and enough of earlier ones to recognise a repeat."""

    current: tuple[Grant, ...] = ()
    seen: tuple[tuple[int, int], ...] = ()  # digests of each grant's reference and terms

    def find(self, reference: str | None) -> Grant | None:
        return next((each for each in self.current if each.granted.reference == reference), None)

    def playable(self, epoch: int, at: Instant) -> list[Grant]:
        return [each for each in self.current if each.left(epoch, at)]

    def knows(self, reference: str) -> bool:
        return self.find(reference) is not None or _digest(reference) in dict(self.seen)

    def has_same(self, granted: FreeRoundsGranted) -> bool:
        return _digests(granted) in self.seen

    def with_new(self, granted: FreeRoundsGranted, at: Instant) -> "Grants":
        """Add a grant. Finished ones stay listed until they expire, or their room is needed."""
        kept = [each for each in self.current if at < each.granted.expires_at]
        if len(kept) >= MOST_GRANTS:
            kept = self.playable(granted.epoch, at)
        seen = (*self.seen, _digests(granted))[-_REMEMBERED:]
        return Grants((*kept, Grant(granted, granted.count)), seen)

    def after(self, reference: str, used: int = 0, won: int = 0) -> "Grants":
        """Count rounds or winnings. A grant may be unknown when one hand is rebuilt alone."""
        if (old := self.find(reference)) is None:
            return self
        new = replace(old, unplayed=old.unplayed - used, won=old.won + won)
        return replace(self, current=tuple(new if each is old else each for each in self.current))


def _digests(granted: FreeRoundsGranted) -> tuple[int, int]:
    terms = f"{granted.table} {granted.stake} {granted.count} {granted.expires_at}"
    return _digest(granted.reference), _digest(terms)


def _digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=7).digest())
