"""The house's history out of an export that may be damaged.

The Auditor reports faults in that history. Here a missing or damaged event is skipped, so that
players' events can still be checked.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from service.domain.audit.faults import NONSENSE
from service.domain.audit.rules.house import DECIMALS
from service.domain.events.records import Entry, read_entry
from service.domain.house.state import House, evolve
from service.domain.house.timeline import Timeline
from service.integrity.export_files import events_file, read_lines
from service.log.envelope import HOUSE, CorruptLog, Line

_MARK = f'"{HOUSE}"'.encode()


def house_lines(export: Path) -> list[Line]:
    """The positions and lines of shard 0 that may be the house's, found without parsing any."""
    lines = read_lines(path) if (path := export / events_file(0)).exists() else ()
    return [(position, line) for position, line in enumerate(lines, 1) if _MARK in line]


def may_be_house(line: bytes) -> bool:
    return _MARK in line


def piece_together(lines: Iterable[Line]) -> Timeline | None:
    """The house's history out of these lines, or None if the store's creation is not among them."""
    found: dict[int, Entry] = {}
    for position, raw in lines:
        with suppress(CorruptLog):
            if (entry := read_entry(position, raw)).record.history == HOUSE:
                found.setdefault(entry.record.seq, entry)
    if 1 not in found or found[1].record.type != "StoreCreated":
        return None
    created = evolve(House(), found[1])
    if created.decimals not in DECIMALS:  # a fault, and no amount could be written with them
        created = replace(created, decimals=0)
    entries, states = [found[1]], [House(), created]
    for seq in range(2, max(seq for seq in found if seq <= 2 * len(found)) + 1):
        entries.append(found.get(seq, entries[-1]))
        states.append(_after(states[-1], found.get(seq)))
    return Timeline(tuple(entries), tuple(states))


def _after(house: House, entry: Entry | None) -> House:
    if entry and entry.record.type != "StoreCreated":
        with suppress(CorruptLog, *NONSENSE):
            return evolve(house, entry)
    return house
