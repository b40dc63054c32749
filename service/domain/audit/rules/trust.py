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
    """The keys that may sign a checkpoint: `key` and its successors.

    A key that the first `signed` events of shard 0 replace may have leaked, and is left out.
    """
    rotations = rotations_in(house)
    replaced = successors(key, (note for position, note in rotations if position <= signed))[:-1]
    keys = successors(key, (note for _, note in rotations))
    return [each for each in keys if each not in replaced]


def every_key(key: VerifierKey, house: Timeline) -> list[VerifierKey]:
    """All the store's log keys, since a kept receipt or checkpoint may be signed by any of them.

    Keys from before `key` are trusted because it signs the log that names them. A later chain,
    begun when a key was lost, is left out.
    """
    rotations, keys = [note for _, note in rotations_in(house)], []
    with suppress(InvalidLogKey):
        for first in house.latest.chain_starts:
            keys += successors(VerifierKey.parse(first), rotations)
            if key in keys:
                return keys
    return successors(key, rotations)


def broken_chain(key: VerifierKey, house: Timeline) -> Fault | None:
    """A fault if the log says that `key`, or a later one, was lost. Anyone could write that."""
    keys, starts = house.latest.log_keys, house.latest.chain_starts
    if str(key) not in keys or keys.index(str(key)) >= keys.index(starts[-1]):
        return None
    detail = (
        f"The chain of log keys is broken: the log says that a key was lost, and that {starts[-1]}"
        " took its place. No earlier key vouches for that one. Have the operator confirm it by"
        " another route, and then give it as the log key."
    )
    return Fault(FaultKind.BAD_SIGNATURE, detail, 0)


def unnamed_key(key: VerifierKey, house: Timeline) -> Fault | None:
    """A fault if the log does not name `key`. Players take their key from the log."""
    if not house.entries or str(key) in house.latest.log_keys:
        return None
    detail = "The log does not name the given key as its own, so others are told to trust another."
    return Fault(FaultKind.BAD_SIGNATURE, detail, 0)


def successors(key: VerifierKey, rotations: Iterable[str]) -> list[VerifierKey]:
    """`key`, then each key that the one before it signed for. Other notes are ignored."""
    keys = [key]
    for note in rotations:
        with suppress(InvalidNote, InvalidLogKey):
            new = text_of(note).removesuffix("\n").rpartition("\n")[2]
            signed = open_note(note, keys[-1:])
            if signed == rotation_text(store_of(key), new) and new != str(keys[-1]):
                keys.append(VerifierKey.parse(new))
    return keys
