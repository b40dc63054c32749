"""When each of the house's keys was in use, and whether an actor may write an event."""

from math import inf, nan
from typing import NamedTuple

from service.clock import unix_time
from service.domain.audit.faults import FaultKind, NotInHouse, Objection
from service.domain.events import house as events
from service.domain.events.declaration import Who, Writers
from service.domain.events.player import AccountOpened
from service.domain.events.records import Record
from service.domain.house.timeline import Timeline
from service.domain.player.state import Player

STAFF = "staff:"
_PLAYER = Who.PLAYER  # looking up an enum's member is slow, and every command needs this one


class TimeInUse(NamedTuple):
    """When a key was in use, in seconds since 1970."""

    start: float
    end: float = inf


class KeySpans:
    """When each staff key and seed key was in use. A seed key's time ends when the next is added.

    `issued` and `staff` are keyed by actor. `times[n]` is the time of the house's event n + 1.
    """

    def __init__(self, house: Timeline) -> None:
        self.times = [_seconds(entry.record.at) for entry in house.entries]
        self.issued: dict[str, events.StaffKeyIssued] = {}
        self.staff: dict[str, TimeInUse] = {}
        self.seed_keys: dict[str, TimeInUse] = {}
        for entry, time in zip(house.entries, self.times, strict=True):
            event = entry.record.data
            if isinstance(event, events.StaffKeyIssued):
                self.issued.setdefault(STAFF + event.name, event)
                end = _seconds(event.expires) if event.expires else inf
                self.staff.setdefault(STAFF + event.name, TimeInUse(time, end))
            elif isinstance(event, events.StaffKeyRevoked) and STAFF + event.name in self.staff:
                _end(self.staff, STAFF + event.name, time)
            elif isinstance(event, events.SeedKeyAdded) and event.key not in self.seed_keys:
                if self.seed_keys:
                    _end(self.seed_keys, next(reversed(self.seed_keys)), time)
                self.seed_keys[event.key] = TimeInUse(time)


def _end(spans: dict[str, TimeInUse], name: str, time: float) -> None:
    spans[name] = TimeInUse(spans[name].start, min(spans[name].end, time))


def _seconds(at: str) -> float:
    """The time in seconds since 1970, or NaN for an impossible date.

    Such a date is a fault of its own event. Every comparison with NaN is false, so no other event
    is blamed.
    """
    try:
        return unix_time(at)
    except ValueError:
        return nan


def check_actor(record: Record, player: Player, house: Timeline | None, keys: KeySpans) -> None:
    """Check that the actor may start a command with this event.

    `timing` checks whether a staff key was in use at the time.
    """
    event, actor = record.data, record.actor
    demo = house is None or house.latest.demo
    allowed = event.allowed_writers(demo)
    if actor == record.history and _PLAYER in allowed:
        return
    if actor.startswith(STAFF):
        _check_staff(record, player, allowed, keys if house else None)
    elif actor.startswith("system:") and actor in allowed:
        _check_job(record, house, demo)
    else:
        raise _refused(record, allowed)


def _check_staff(record: Record, player: Player, allowed: Writers, keys: KeySpans | None) -> None:
    """Check a staff key's role and brand. Without the house's `keys` both are taken on trust."""
    if Who.OPERATOR not in allowed and Who.OPS not in allowed:
        raise _refused(record, allowed)
    if keys is None:
        return
    key = keys.issued.get(record.actor)
    if key is None:
        raise NotInHouse(FaultKind.WRONG_ACTOR, f"The house never issued the key {record.actor}.")
    if key.role.value not in allowed:
        raise _refused(record, allowed, f", whose role is {key.role},")
    if key.brand not in (None, _brand_of(record, player)):
        detail = f"{record.actor} writes this {record.type} outside its brand, {key.brand}."
        raise Objection(FaultKind.WRONG_ACTOR, detail)


def _brand_of(record: Record, player: Player) -> str | None:
    """The one brand that an event concerns. Of the house's events, only a pause can have one."""
    event = record.data
    if isinstance(event, events.Paused | events.Resumed | AccountOpened):
        return event.brand
    return None if isinstance(event, events.HouseEvent) else player.brand


def _check_job(record: Record, house: Timeline | None, demo: bool) -> None:
    """`system:init` and `system:restore` change the house only in an epoch's first command.

    The exception is a lost brand, which a restore puts back once the epoch has begun.
    """
    if record.actor == Who.DEMO and not demo:
        raise Objection(FaultKind.WRONG_ACTOR, f"{Who.DEMO} acts in a store that is no demo.")
    if record.actor == Who.RESTORE and isinstance(record.data, events.BrandConfigured):
        return
    starts = isinstance(record.data, events.StoreCreated | events.LogRestored)
    of_house = isinstance(record.data, events.HouseEvent)
    if house and of_house and record.actor in (Who.INIT, Who.RESTORE) and not starts:
        last = house.entries[record.seq - 2].record
        if (last.actor, last.command) != (record.actor, record.command):
            detail = f"{record.actor} writes {record.type} outside its one command."
            raise Objection(FaultKind.WRONG_ACTOR, detail)


def _refused(record: Record, allowed: Writers, role: str = "") -> Objection:
    rightful = " or ".join(who for who in allowed if who is not Who.DEMO) or "nobody"
    detail = f"{record.actor}{role} may not write this {record.type}. That is for {rightful}."
    return Objection(FaultKind.WRONG_ACTOR, detail)
