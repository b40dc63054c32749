"""Who may write which event. This is asked of the first event of each command."""

from enum import StrEnum
from typing import assert_never

from service.domain.audit.faults import FaultKind, NotInHouse, Objection
from service.domain.audit.key_spans import STAFF, KeySpans
from service.domain.events import house as house_events
from service.domain.events import player as events
from service.domain.events.house import HouseEvent
from service.domain.events.records import Record
from service.domain.game.tower import Outcome
from service.domain.house.timeline import Timeline
from service.domain.player.decide import DEMO_PROVIDER
from service.domain.player.refusals import StaleCommitment, WalletUnavailable


class Who(StrEnum):
    """The history's own player, a staff key's role, or a job."""

    PLAYER = "the player"
    OPERATOR = "operator"
    OPS = "ops"
    INIT = "system:init"
    DEMO = "system:demo"
    TABLES = "system:tables"
    KEYS = "system:keys"
    CLOSE_DAY = "system:close-day"
    RESTORE = "system:restore"
    RETIRE_SEEDS = "system:retire-seeds"
    IDLE_HANDS = "system:idle-hands"
    WALLET = "system:wallet"


_OWN = (Who.PLAYER, Who.OPERATOR)
_PLAY = (*_OWN, Who.DEMO)


def check_actor(record: Record, house: Timeline | None, keys: KeySpans) -> None:
    """Whether a staff key was in use at the time is for `timing` to say."""
    event, actor = record.data, record.actor
    demo = house is None or house.latest.demo
    if isinstance(event, HouseEvent):
        allowed = _house_writers(event)
    else:
        allowed = _player_writers(event, demo)
    if actor.startswith(STAFF):
        _check_staff(record, allowed, keys if house else None)
    elif actor.startswith("system:") and actor in allowed:
        _check_job(record, house, demo)
    elif actor != record.history or Who.PLAYER not in allowed:
        raise _refused(record, allowed)


def _player_writers(event: events.PlayerEvent, demo: bool) -> tuple[Who, ...]:
    match event:
        case events.RowDealt() | events.BetPlaced() | events.BoughtIn() | events.LeftTable():
            return _PLAY
        case events.CashedOut():
            return (*_PLAY, Who.IDLE_HANDS)
        case events.HandSettled():  # only a retired key's void starts a command
            return (Who.RETIRE_SEEDS,) if event.outcome is Outcome.VOID else ()
        case events.SeedCommitted():
            return (Who.RETIRE_SEEDS,)
        case events.SeamlessAccountOpened() | events.TokensRevoked():
            return (Who.OPERATOR,)
        case events.AccountOpened():
            return _PLAY if demo else (Who.OPERATOR,)
        case events.Deposited():
            return _PLAY if demo and event.provider == DEMO_PROVIDER else (Who.OPERATOR,)
        case events.Withdrawn():
            return (Who.OPERATOR, Who.DEMO)
        case events.LimitSet() | events.SelfExcluded():
            return _OWN
        case events.PermanentlyExcluded():
            return (*_OWN, Who.OPS)
        case events.Adjusted() | events.Suspended() | events.Reinstated():
            return (Who.OPS,)
        case events.HandVoided() | events.AccountClosed():
            return (Who.OPS,)
        case events.BetRequested() | events.WalletBalanceReported():
            return _OWN
        case events.BetFailed(code=WalletUnavailable.code):
            return (*_OWN, Who.WALLET)
        case events.BetFailed():
            return (*_OWN, Who.RETIRE_SEEDS) if event.code == StaleCommitment.code else _OWN
        case events.WalletConfirmed() | events.WalletConfirmedLate() | events.WalletAlreadyClosed():
            return (Who.WALLET,)
        case events.SettledByOtherMeans():
            return (Who.OPS,)
        case _:
            assert_never(event)


def _house_writers(event: HouseEvent) -> tuple[Who, ...]:
    match event:
        case house_events.StoreCreated():
            return (Who.INIT,)
        case house_events.TableConfigured():
            return (Who.OPS, Who.INIT, Who.TABLES)
        case house_events.Paused() | house_events.Resumed():
            return (Who.OPS,)
        case house_events.StaffKeyIssued() | house_events.SeedKeyAdded():
            return (Who.KEYS, Who.INIT, Who.RESTORE)
        case (
            house_events.StaffKeyRevoked()
            | house_events.SeedKeyRetired()
            | house_events.LogKeyRotated()
        ):
            return (Who.KEYS, Who.RESTORE)
        case house_events.StaffTokensRevoked():
            return (Who.KEYS,)
        case house_events.DayClosed():
            return (Who.CLOSE_DAY,)
        case house_events.BreakClosed():  # whoever has `keys` could issue an ops key anyway
            return (Who.OPS, Who.KEYS)
        case house_events.LogRestored():
            return (Who.RESTORE,)
        case _:
            assert_never(event)


def _check_staff(record: Record, allowed: tuple[Who, ...], keys: KeySpans | None) -> None:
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
    """`system:init` and `system:restore` may write only within the command that starts an epoch."""
    if record.actor == Who.DEMO and not demo:
        raise Objection(FaultKind.WRONG_ACTOR, f"{Who.DEMO} acts in a store that is no demo.")
    starts = isinstance(record.data, house_events.StoreCreated | house_events.LogRestored)
    if house and record.actor in (Who.INIT, Who.RESTORE) and not starts:
        last = house.entries[record.seq - 2].record
        if (last.actor, last.command) != (record.actor, record.command):
            detail = f"{record.actor} writes {record.type} outside its one command."
            raise Objection(FaultKind.WRONG_ACTOR, detail)


def _refused(record: Record, allowed: tuple[Who, ...], role: str = "") -> Objection:
    rightful = " or ".join(who for who in allowed if who is not Who.DEMO) or "nobody"
    detail = f"{record.actor}{role} may not write this {record.type}. That is for {rightful}."
    return Objection(FaultKind.WRONG_ACTOR, detail)
