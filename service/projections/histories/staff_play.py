"""The audit trail's index of play by staff keys, as when an operator's server plays for its users.

A row for each such event would double what a hand takes to store. So a row packs what one key wrote
within one hour, one market and one `stretch` of 256 positions of a shard, at about a dozen bytes an
event.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict
from sqlalchemy import BigInteger, Index, LargeBinary, select, tuple_

from service.clock import Instant
from service.domain.events.records import Entry
from service.domain.ledger.period import HOUR
from service.domain.markets import Market, Selection
from service.log.envelope import player_of
from service.store.database.connection import Database, Upsert, Write
from service.store.database.markets import market_columns, market_of, selected
from service.store.database.schema import Name, column, key, sharded_table, storable
from service.store.database.timeline import Page, Place, Window, cursor_of, place_of

TABLE = sharded_table(
    "staff_play",
    key("stretch", BigInteger),
    key("hour", Name),
    key("actor", Name),
    *market_columns(primary_key=True),
    column("first_at", Name),
    column("last_at", Name),
    column("events", LargeBinary),
    Index("staff_play_by_time", "last_at"),
    Index("staff_play_by_brand", "brand", "last_at"),
    Index("staff_play_by_actor", "actor", "last_at"),
)
_ROWS_AT_ONCE = 32
_PAST_EVERY_SHARD = 2**15 - 1
_c = TABLE.c
_ORDER = (_c.last_at, _c.shard, _c.stretch, _c.actor, _c.brand, _c.currency)


class _Event(NamedTuple):
    at: Instant
    position: int
    type: str
    player: str | None


_decode = msgspec.json.Decoder(list[_Event]).decode


def saved(
    database: Database,
    shard: int,
    markets: Mapping[str, Market],
    entries: Iterable[Entry],
    stretch_length: int,
) -> Write:
    rows: defaultdict[tuple[int, str, str, Market], list[_Event]] = defaultdict(list)
    for entry in entries:
        record, stretch = entry.record, entry.position // stretch_length
        event = _Event(record.at, entry.position, record.type, player_of(record.history))
        hour, actor = record.at[:HOUR], storable(record.actor)
        rows[stretch, hour, actor, markets[record.history]].append(event)
    if rows:  # only the first stretch can have been begun by an earlier batch
        first = min(rows)[0]
        for row in database.find(TABLE, shard=shard, stretch=first):
            if (name := (first, row.hour, row.actor, market_of(row))) in rows:
                rows[name][:0] = _unpacked(row.events)
    return Upsert(TABLE, [_row(shard, *name, events) for name, events in rows.items()])


def latest(
    database: Database,
    selection: Selection,
    wanted: Mapping[str, str],
    shard: int | None,
    window: Window,
    limit: int,
) -> Page[Place]:
    """A page of the moves that staff made for players, newest first.

    `wanted` may name a type, an actor, and a player, whose `shard` is then given.
    """
    start, kind, player = window.start or "", wanted.get("type"), wanted.get("player")
    before: Place = (window.end or "A", -1, 0)
    if window.after:
        before = min(before, place_of(window.after))
    tests = [_c.last_at >= start, _c.last_at < f"{before[0][:HOUR]}~", _c.first_at <= before[0]]
    # "+ 0" stops the planner from using the primary key in place of an index by time.
    tests += [] if shard is None else [_c.shard + 0 == shard]
    tests += [_c.actor == wanted["actor"]] if "actor" in wanted else []
    tests += selected(TABLE, selection)
    found: list[Place] = []
    read = 0
    for row in _newest_rows(database, tests, min(window.most_searched, _ROWS_AT_ONCE)):
        unread = (row.last_at, _PAST_EVERY_SHARD, 0)  # newer than all that is left
        if len(found) > limit and found[limit] > unread:
            break
        if read >= window.most_searched and unread < before:
            sure = [place for place in found if place > unread]
            return sure, cursor_of(*unread)
        events = _unpacked(row.events)
        places = (
            (event.at, row.shard, event.position)
            for event in events
            if kind in (None, event.type) and player in (None, event.player)
        )
        found += (place for place in places if start <= place[0] and place < before)
        found, read = sorted(found, reverse=True)[: limit + 1], read + len(events)
    return found[:limit], cursor_of(*found[limit - 1]) if len(found) > limit else None


def _newest_rows(database: Database, tests: list[Any], at_once: int) -> Iterator[Any]:
    query = select(*_ORDER, _c.events).where(*tests).order_by(*(each.desc() for each in _ORDER))
    following = query = query.limit(at_once)
    while rows := database.read(following):
        yield from rows
        last = tuple(rows[-1][: len(_ORDER)])
        following = query.where(_c.last_at <= last[0], tuple_(*_ORDER) < last)


def _row(
    shard: int, stretch: int, hour: str, actor: str, market: Market, events: list[_Event]
) -> dict[str, Any]:
    name = {"shard": shard, "stretch": stretch, "hour": hour, "actor": actor, **asdict(market)}
    times = {"first_at": min(events).at, "last_at": max(events).at}
    return name | times | {"events": zlib.compress(msgspec.json.encode(events))}


def _unpacked(packed: bytes) -> list[_Event]:
    return _decode(zlib.decompress(packed))
