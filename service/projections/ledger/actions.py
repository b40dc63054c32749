"""The audit trail: every house event, and every control put on a player, newest first."""

from typing import get_args

import msgspec

from service.adapters.log import Log
from service.domain.events import player as events
from service.domain.events.house import HouseEvent
from service.domain.events.records import Record
from service.log.envelope import player_of
from service.projections.ledger.time_index import (
    Additions,
    Page,
    Window,
    filtered_page,
    newest_first,
    records_of,
)

LISTED: frozenset[type] = frozenset(
    {
        *get_args(HouseEvent),
        events.Adjusted,
        events.Suspended,
        events.Reinstated,
        events.LimitSet,
        events.SelfExcluded,
        events.TokensRevoked,
    }
)
_LIST = "actions"


def enter(lists: Additions, position: int, record: Record) -> None:
    note = {"type": record.type, "actor": record.actor, "player": player_of(record.history)}
    lists.add([_LIST], record.at, position, msgspec.json.encode(note))


def read_actions(log: Log, wanted: dict[str, str], window: Window, limit: int) -> Page[Record]:
    """`wanted` may name a type, an actor and a player."""
    members = newest_first(log, [_LIST], window, limit)
    found, cursor = filtered_page(
        members, lambda note: wanted.items() <= msgspec.json.decode(note).items(), limit
    )
    return records_of(log, found), cursor
