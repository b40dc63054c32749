"""A line with a JSON key twice. Some readers take the first value and some the last."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec

from service.domain.events.records import Entry
from service.log.envelope import HOUSE

_encode = msgspec.json.Encoder().encode


def duplicate_keys(entries: Sequence[Entry]) -> Iterator[tuple[Entry, str]]:
    """Each such entry, with the key.

    No text of a player's event is shorter than our own encoding of it, so a line of just that
    length has no room for a second key. Only the others, and the house's, are parsed again.
    """
    for entry in entries:
        record = entry.record
        if len(_encode(record)) != len(entry.raw) or record.history == HOUSE:
            yield from ((entry, key) for key in _repeated(entry.raw)[:1])


def _repeated(raw: bytes) -> list[str]:
    repeated: list[str] = []

    def note(pairs: list[tuple[str, object]]) -> None:
        repeated.extend(key for key, n in Counter(key for key, _ in pairs).items() if n > 1)

    json.loads(raw, object_pairs_hook=note, parse_int=str)
    return repeated
