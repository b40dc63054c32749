"""Whether an actor is among the writers that the first event of their command declares."""

from service.domain.audit.faults import FaultKind, NotInHouse, Objection
from service.domain.audit.key_spans import STAFF, KeySpans
from service.domain.events import house as house_events
from service.domain.events.declaration import Who, Writers
from service.domain.events.records import Record
from service.domain.house.timeline import Timeline


def check_actor(record: Record, house: Timeline | None, keys: KeySpans) -> None:
    """Whether a staff key was in use at the time is for `timing` to say."""
    event, actor = record.data, record.actor
    demo = house is None or house.latest.demo
    allowed = event.allowed_writers(demo)
    if actor.startswith(STAFF):
        _check_staff(record, allowed, keys if house else None)
    elif actor.startswith("system:") and actor in allowed:
        _check_job(record, house, demo)
    elif actor != record.history or Who.PLAYER not in allowed:
        raise _refused(record, allowed)


def _check_staff(record: Record, allowed: Writers, keys: KeySpans | None) -> None:
    """Without the house's `keys`, a staff key is supposed to have the role that it needs."""
    if Who.OPERATOR not in allowed and Who.OPS not in allowed:
        raise _refused(record, allowed)
    if keys is None:
        return
    role = keys.roles.get(record.actor)
    if role is None:
        raise NotInHouse(FaultKind.WRONG_ACTOR, f"The house never issued the key {record.actor}.")
    if role.value not in allowed:
        raise _refused(record, allowed, f", whose role is {role},")


def _check_job(record: Record, house: Timeline | None, demo: bool) -> None:
    """`system:init` and `system:restore` change the house only in an epoch's first command."""
    if record.actor == Who.DEMO and not demo:
        raise Objection(FaultKind.WRONG_ACTOR, f"{Who.DEMO} acts in a store that is no demo.")
    starts = isinstance(record.data, house_events.StoreCreated | house_events.LogRestored)
    of_house = isinstance(record.data, house_events.HouseEvent)
    if house and of_house and record.actor in (Who.INIT, Who.RESTORE) and not starts:
        last = house.entries[record.seq - 2].record
        if (last.actor, last.command) != (record.actor, record.command):
            detail = f"{record.actor} writes {record.type} outside its one command."
            raise Objection(FaultKind.WRONG_ACTOR, detail)


def _refused(record: Record, allowed: Writers, role: str = "") -> Objection:
    rightful = " or ".join(who for who in allowed if who is not Who.DEMO) or "nobody"
    detail = f"{record.actor}{role} may not write this {record.type}. That is for {rightful}."
    return Objection(FaultKind.WRONG_ACTOR, detail)
