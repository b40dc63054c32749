"""Which events the audit trail holds: every control, and all else that a staff key wrote."""

from enum import StrEnum
from functools import cache
from typing import assert_never, get_args

from service.domain.audit.key_spans import STAFF
from service.domain.events import player as events
from service.domain.events.house import HouseEvent
from service.domain.events.records import Event, Record


class Scope(StrEnum):
    """Each takes in those before it."""

    CONTROLS = "controls"
    ACCOUNTS = "accounts"
    ALL = "all"


def scope_of(record: Record) -> Scope | None:
    """The narrowest scope that lists the event. None if it is not in the trail."""
    scope = _scope_of(type(record.data))
    return scope if scope is Scope.CONTROLS or record.actor.startswith(STAFF) else None


@cache
def _scope_of(kind: type[Event]) -> Scope:
    if issubclass(kind, HouseEvent | events.Control):
        return Scope.CONTROLS
    if issubclass(kind, events.Adjusted | events.HandVoided | events.SettledByOtherMeans):
        return Scope.CONTROLS
    if issubclass(kind, events.AccountOpened | events.Deposited | events.Withdrawn):
        return Scope.ACCOUNTS
    if issubclass(kind, events.BoughtIn | events.LeftTable | events.SeedCommitted | events.Wager):
        return Scope.ALL
    if issubclass(kind, events.RowDealt | events.CashedOut | events.HandSettled | events.BetFailed):
        return Scope.ALL
    if issubclass(kind, events.Delivery | events.WalletBalanceReported):
        return Scope.ALL
    assert_never(kind)


SCOPES = {kind.__name__: _scope_of(kind) for kind in get_args(Event)}
