"""Find lines that have a JSON key twice: some readers take the first value, and some the last."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec

from service.domain.events.records import Entry, as_stored
from service.log.envelope import HOUSE

_encode = msgspec.json.Encoder().encode


def duplicate_keys(entries: Sequence[Entry], shard: int) -> Iterator[tuple[Entry, str]]:
    """Each entry that has a key twice, with that key.

    Parsing every line again would be slow. But our own encoding of a player's event is the shortest
    there is, so a line of just that length has no room for a second key. Only the house's lines,
    and batches that are longer than our encoding, are parsed again.
    """
    own = [entry for entry in entries if entry.record.history != HOUSE] if shard == 0 else entries
    commas_and_brackets = len(own) + 1
    shortest = len(_encode([as_stored(entry.record) for entry in own])) - commas_and_brackets
    if shortest == sum(len(entry.raw) for entry in own):
        entries = [each for each in entries if each.record.history == HOUSE] if shard == 0 else ()
    for entry in entries:
        yield from ((entry, key) for key in _repeated(entry.raw)[:1])


def _repeated(raw: bytes) -> list[str]:
    repeated: list[str] = []

    def note(pairs: list[tuple[str, object]]) -> None:
        repeated.extend(key for key, n in Counter(key for key, _ in pairs).items() if n > 1)

    json.loads(raw, object_pairs_hook=note, parse_int=str)
    return repeated
