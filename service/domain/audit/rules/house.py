"""Whether the house's history could have taken this event next."""

import re
from datetime import date

from schemas.limits import BRAND_PATTERN, MAX_COPIES, MAX_DECIMALS, MAX_PAR, MIN_DECK, is_time_zone
from service.domain.audit.faults import FaultKind, Objection, illegal
from service.domain.audit.rules.player import backwards
from service.domain.events import house as events
from service.domain.events.records import Entry
from service.domain.game.cards import RANKS
from service.domain.game.tower import Terms
from service.domain.house import guards
from service.domain.house.state import House
from service.domain.house.timeline import Timeline

DECIMALS = range(MAX_DECIMALS + 1)


def check_house_event(entry: Entry, house: Timeline) -> None:
    """Check one of the house's events. It must be in `house`, by which players are judged."""
    record, event = entry.record, entry.record.data
    if [each.hash for each in house.entries[record.seq - 1 : record.seq]] != [entry.hash]:
        raise Objection(FaultKind.BROKEN_CHAIN, f"This is not event {record.seq} of the house.")
    before = house.states[record.seq - 1]
    if record.at < before.head.at:
        raise backwards(before.head.at, record)
    if not isinstance(event, events.HouseEvent):
        raise illegal(f"{record.type} does not belong in the house's history.")
    guards.check(before, event)
    # The code that makes each event keeps to these rules by itself, so `guards` lacks them.
    match event:
        case events.StoreCreated():
            if event.decimals not in DECIMALS:
                raise illegal(f"A currency has 0 to {DECIMALS[-1]} decimals.")
        case events.TableConfigured():
            if not is_playable(event.terms):
                raise illegal(f"No hand can be played with the deck or par of {event.id}.")
        case events.BrandConfigured():
            if not re.fullmatch(BRAND_PATTERN, event.id) or not is_time_zone(event.time_zone):
                raise illegal(f"No brand can have the id and time zone of {event.id!r}.")
        case events.StaffKeyIssued():
            if event.hash in before.staff:
                raise illegal("This staff key was issued before, under another name.")
        case events.LogKeyRotated():
            if event.log_key in before.log_keys:
                raise illegal("A log key that was replaced is brought back.")
        case events.DayClosed():
            if date.fromisoformat(event.day).isoformat() != event.day:
                raise illegal(f"{event.day!r} is not a day as YYYY-MM-DD.")
            _check_sizes(event.sizes, before, entry)
        case events.LogRestored():
            _check_sizes(event.sizes, before, entry)
            _check_restore(entry, house)


def is_playable(terms: Terms) -> bool:
    deck = 1 <= terms.copies <= MAX_COPIES and 0 <= terms.heroes <= MAX_COPIES
    cards = len(RANKS) * terms.copies + terms.heroes
    return deck and cards >= MIN_DECK and 1 <= terms.par <= MAX_PAR


def _check_sizes(sizes: tuple[int, ...], house: House, entry: Entry) -> None:
    if len(sizes) != house.shards or min(sizes) < 0:
        raise illegal("`sizes` does not give each shard's size.")
    if sizes[0] >= entry.position:
        detail = f"The house counted {sizes[0]} events in shard 0, and fewer come before this."
        raise Objection(FaultKind.LOG_CUT, detail)


def _check_restore(entry: Entry, house: Timeline) -> None:
    """Lost events may have revealed seeds, so the same command must retire every seed key."""
    record, end = entry.record, entry.record.seq
    while end < len(house.entries) and house.entries[end].record.command == record.command:
        end += 1
    if kept := set(house.states[record.seq].seed_keys) - set(house.states[end].retired):
        raise illegal(f"The restore leaves the seed key {min(kept)} in use.")
