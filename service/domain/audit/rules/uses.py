"""What may come only once in a log: a seed, a player's reference, an id sent to the wallet.

There are too many to hold in memory. So an index on disk keeps a short digest of each use, and
gives the places of those whose digests match. Different ids can share a digest, so `reuses` then
compares the events themselves.
"""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import groupby
from typing import NamedTuple

from service.domain.audit.faults import Fault, FaultKind, fault_at
from service.domain.events.declaration import Unique
from service.domain.events.records import HAS_UNIQUE_IDS, Entry, Record, legible
from service.log import envelope

MOST_MATCHES = 10_000  # the most places that an index gives at once

Place = tuple[int, int]  # a shard, and a position in it


class UseDigest(NamedTuple):
    digest: int
    shard: int
    position: int


def digests_in(entries: Iterable[Entry], shard: int) -> list[UseDigest]:
    return [
        UseDigest(_digest(key), shard, entry.position)
        for entry in entries
        if type(entry.record.data) in HAS_UNIQUE_IDS
        for key in _keys(entry.record)
    ]


def reuses(lines: Iterable[tuple[Place, bytes | None]]) -> Iterator[Fault]:
    """A fault for each use of an id after its earliest, among the events at these places."""
    entries = {
        place: envelope.Entry(record, raw, "", place[1])
        for place, raw in lines
        if raw and (record := legible(raw))
    }
    uses = [(key, e.record.at, place) for place, e in entries.items() for key in _keys(e.record)]
    for key, same in groupby(sorted(uses), key=lambda use: use[0]):
        earliest, *later = (place for _, _, place in same)
        first = entries[earliest].record
        for place in later:
            again = entries[place].record
            # The same event stored twice is reported as a broken chain, not as a reuse.
            if (again.history, again.seq) != (first.history, first.seq):
                yield fault_at(*_objection(key, first), place[0], entries[place])


def _objection(key: str, first: Record) -> tuple[FaultKind, str]:
    if key.startswith(Unique.SEED):
        hand = getattr(first.data, "hand", None)
        return FaultKind.SEED_REUSED, f"The seed is that of hand {hand} of {first.history}."
    if key.startswith(Unique.REFERENCE):
        detail = f"The reference is that of the player's event {first.seq}."
    else:
        detail = (
            f"The id is that of event {first.seq} of {first.history}, so the wallet would take it"
            " for a repeat and move nothing."
        )
    return FaultKind.REFERENCE_REUSED, detail


def _keys(record: Record) -> Iterator[str]:
    """The event's unique ids. A reference need only be unique among one player's."""
    for kind, used in record.data.unique_ids().items():
        if used is not None:
            yield f"{kind}{record.history} {used}" if kind is Unique.REFERENCE else kind + used


def _digest(key: str) -> int:
    return int.from_bytes(blake2b(key.encode(), digest_size=8).digest(), signed=True)
