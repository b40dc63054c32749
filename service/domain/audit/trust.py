"""Which log keys to believe, given the one that the auditor holds."""

from collections.abc import Iterable
from contextlib import suppress

from service.domain.audit.faults import Fault, FaultKind
from service.domain.events.house import LogKeyRotated
from service.domain.house.keyring import rotation_text
from service.domain.house.timeline import Timeline
from service.log.notes import InvalidLogKey, InvalidNote, VerifierKey, open_note, text_of


def store_of(key: VerifierKey) -> str:
    return key.name.rpartition("/")[2]


def rotations_in(house: Timeline) -> list[tuple[int, str]]:
    """The position and note of each change of log key."""
    return [
        (entry.position, event.note)
        for entry in house.entries
        if isinstance(event := entry.record.data, LogKeyRotated)
    ]


def keys_in_force(key: VerifierKey, house: Timeline, signed: int) -> list[VerifierKey]:
    """A key that the first `signed` events of shard 0 replace may have leaked, and is left out."""
    rotations = rotations_in(house)
    replaced = successors(key, (note for position, note in rotations if position <= signed))[:-1]
    keys = successors(key, (note for _, note in rotations))
    return [each for each in keys if each not in replaced]


def every_key(key: VerifierKey, house: Timeline) -> list[VerifierKey]:
    """All the store's log keys, since a kept receipt or checkpoint may be signed by any of them."""
    rotations = [note for _, note in rotations_in(house)]
    with suppress(IndexError, InvalidLogKey):
        keys = successors(VerifierKey.parse(house.latest.log_keys[0]), rotations)
        if key in keys:
            return keys
    return successors(key, rotations)


def unnamed_key(key: VerifierKey, house: Timeline) -> Fault | None:
    """Players take the key from the log, so nothing that they keep would hold under another."""
    if not house.entries or str(key) in house.latest.log_keys:
        return None
    detail = "The log does not name the given key as its own, so others are told to trust another."
    return Fault(FaultKind.BAD_SIGNATURE, detail, 0)


def successors(key: VerifierKey, rotations: Iterable[str]) -> list[VerifierKey]:
    """`key`, and each that the one before it has signed for. Any other note changes nothing."""
    keys = [key]
    for note in rotations:
        with suppress(InvalidNote, InvalidLogKey):
            new = text_of(note).removesuffix("\n").rpartition("\n")[2]
            if open_note(note, keys[-1:]) == rotation_text(store_of(key), new):
                keys.append(VerifierKey.parse(new))
    return keys
