"""The audit trail's index: where each event lies that changed the house or controlled a player."""

from collections.abc import Iterable, Mapping

from sqlalchemy import BigInteger, Index, Text, select

from service.adapters.database.connection import Database, Upsert, Write
from service.adapters.database.schema import column, key, sharded_table
from service.adapters.database.timeline import Page, Window, newest_first
from service.adapters.database.types import Name
from service.domain.events.records import Entry
from service.log.envelope import player_of

TABLE = sharded_table(
    "actions",
    key("position", BigInteger),
    column("at", Name),
    column("type", Text),
    column("actor", Name),
    column("player", Name, null=True),
    Index("actions_by_time", "at"),
)


def saved(shard: int, entries: Iterable[Entry]) -> Write:
    rows = [
        {
            "shard": shard,
            "position": entry.position,
            "at": entry.record.at,
            "type": entry.record.type,
            "actor": entry.record.actor,
            "player": player_of(entry.record.history),
        }
        for entry in entries
    ]
    return Upsert(TABLE, rows)


def latest(
    database: Database, wanted: Mapping[str, str], window: Window, limit: int
) -> Page[tuple[int, int]]:
    """The shard and position of each. `wanted` may name a type, an actor and a player."""
    tests = [TABLE.c[name] == value for name, value in wanted.items()]
    rows, cursor = newest_first(database, select(), TABLE, window, limit, tests)
    return [(shard, position) for _, shard, position in rows], cursor
