"""What may come only once in a log: a seed, a player's reference, an id sent to the wallet."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from service.domain.audit.faults import Fault, FaultKind
from service.domain.events.declaration import Unique
from service.domain.events.records import Entry
from service.log.envelope import player_of


class Use(NamedTuple):
    """Uses sort by key, and then the earliest first. A transfer's `hand` is 0."""

    key: str
    at: str
    shard: int
    position: int
    history: str
    seq: int
    hand: int


def uses_in(entries: Iterable[Entry], shard: int) -> list[Use]:
    uses = []
    for entry in entries:
        record = entry.record
        for kind, used in record.data.unique_ids().items():
            if used is not None:
                key, hand = _key(kind, used, record.history), getattr(record.data, "hand", 0)
                place = (shard, entry.position, record.history, _bounded(record.seq))
                uses.append(Use(key, record.at, *place, _bounded(hand)))
    return uses


def reuses(uses: Iterable[Use]) -> Iterator[Fault]:
    """A fault for each use of a key after the first."""
    for _, (first, *later) in groupby(sorted(uses), key=lambda use: use.key):
        yield from filter(None, (reuse(first, use) for use in later))


def reuse(first: Use, later: Use) -> Fault | None:
    """None if the two are one event stored twice, which the chain shows."""
    if (first.history, first.seq) == (later.history, later.seq):
        return None
    kind = FaultKind.REFERENCE_REUSED
    if later.key.startswith(Unique.SEED):
        kind = FaultKind.SEED_REUSED
        detail = f"The seed is that of hand {first.hand} of {first.history}."
    elif later.key.startswith(Unique.REFERENCE):
        detail = f"The reference is that of the player's event {first.seq}."
    else:
        detail = (
            f"The id is that of event {first.seq} of {first.history}, so the wallet would take it"
            " for a repeat and move nothing."
        )
    where = (later.shard, later.position, player_of(later.history), later.seq, later.hand or None)
    return Fault(kind, detail, *where, at=later.at)


def _bounded(number: int) -> int:
    """A forged number may be too large for a database."""
    return number if 0 <= number < 2**63 else 0


def _key(kind: Unique, used: str, history: str) -> str:
    return f"{kind}{history} {used}" if kind is Unique.REFERENCE else kind + used
