"""Where each event of the audit trail lies. Play by staff keys is in `staff_play` instead."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import asdict
from sqlalchemy import BigInteger, Boolean, Index, Text, select, text

from service.domain.audit.trail import brand_of, player_in, scope_of
from service.domain.events.declaration import Scope
from service.domain.events.records import Entry, Event
from service.domain.markets import Market, Selection
from service.log.envelope import player_of
from service.store.database.connection import Database, Upsert, Write
from service.store.database.markets import market_columns, selected
from service.store.database.schema import Name, column, key, only_where, sharded_table
from service.store.database.timeline import Page, Place, Window, newest_first

_IS_CONTROL = text("control")
_FILTERS = ("player", "type", "actor")  # the most selective comes first

TABLE = sharded_table(
    "actions",
    key("position", BigInteger),
    column("at", Name),
    column("type", Text),
    column("actor", Name),
    column("player", Name, null=True),
    column("control", Boolean),
    *market_columns(),
    Index("actions_by_time", "at"),
    Index("actions_by_brand", "brand", "at"),
    Index("controls_by_time", "at", **only_where(_IS_CONTROL.text)),
    *(Index(f"actions_by_{name}", name, "at") for name in _FILTERS),
)


def saved(shard: int, markets: Mapping[str, Market], entries: Iterable[Entry]) -> Write:
    rows = [
        {
            "shard": shard,
            "position": entry.position,
            "at": entry.record.at,
            "type": entry.record.type,
            "actor": entry.record.actor,
            "player": player_in(entry.record),
            "control": scope_of(entry.record) is Scope.CONTROLS,
            **asdict(
                markets[entry.record.history]
                if player_of(entry.record.history)
                else _about(entry.record.data)
            ),
        }
        for entry in entries
    ]
    return Upsert(TABLE, rows)


def latest(
    database: Database,
    selection: Selection,
    wanted: Mapping[str, str],
    scope: Scope,
    window: Window,
    limit: int,
) -> Page[Place]:
    """A page of the audit trail, newest first. `wanted` may name a type, actor and player."""
    tests: list[Any] = [TABLE.c[name] == wanted[name] for name in _FILTERS if name in wanted]
    tests += [_IS_CONTROL] if scope is Scope.CONTROLS else []
    query = select().where(*tests[:1], *selected(TABLE, selection))
    rows, cursor = newest_first(database, query, TABLE, window, limit, tests[1:])
    return [(at, shard, position) for at, shard, position in rows], cursor


def _about(event: Event) -> Market:
    """The market that a house event is listed under: its brand, if any, and no currency."""
    return Market(brand_of(event) or "", "", 0)
