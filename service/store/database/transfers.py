"""A row for each deposit, withdrawal and adjustment. `number` counts a player's from 1."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import BigInteger, Index, Integer, Text, bindparam, select, text

from service.clock import Instant
from service.domain.events.player import Transfer
from service.domain.events.records import Entry
from service.domain.markets import Market
from service.log.envelope import PLAYER
from service.store.database.connection import Database, Upsert, Write
from service.store.database.schema import (
    Name,
    Whole,
    column,
    key,
    one_of,
    only_where,
    sharded_table,
)
from service.store.database.timeline import Page, Window, newest_first

_IS_ADJUSTMENT = text("type = 'adjustment'")
_LISTED_BY = ("at", "position", "type", "provider", "actor")

TABLE = sharded_table(
    "player_transfers",
    key("player", Name),
    key("number", BigInteger),
    column("seq", Whole),
    column("position", BigInteger),
    column("at", Name),
    column("type", Text),
    column("amount", Whole),
    column("reference", Name),
    column("provider", Name, null=True),
    column("actor", Name),
    column("currency", Name),
    column("decimals", Integer),
    Index("player_transfers_by_reference", "reference"),
    Index("player_transfers_by_time", *_LISTED_BY, "reference", "amount"),
    Index("adjustments_by_time", "at", **only_where(_IS_ADJUSTMENT.text)),
)
_c = TABLE.c
_OF_PLAYER = (_c.shard == bindparam("shard"), _c.player == bindparam("player"))
_SEARCH = select(
    select(_c.seq).where(*_OF_PLAYER, _c.number == bindparam("count")).exists(),
    select(_c.seq)
    .where(*_OF_PLAYER, _c.reference == bindparam("reference"))
    .limit(1)
    .scalar_subquery(),
)
_PAYMENT = (_c.at, _c.reference, _c.player, _c.type, _c.amount, _c.provider)
_PAYMENTS = select(*_PAYMENT).where(
    _c.type != "adjustment", _c.at >= bindparam("start"), _c.at < bindparam("end")
)
_BY_REFERENCE = select(*_PAYMENT, _c.shard, _c.position).where(one_of(_c.reference, "references"))
_PROVIDERS = select(_c.provider).where(_c.provider.is_not(None)).distinct().order_by(_c.provider)


def saved(shard: int, home: Market, transfers: Iterable[tuple[int, Entry]]) -> Write:
    """The write that stores numbered transfers. All transfers are in the `home` market."""
    rows = [
        {
            "shard": shard,
            "player": record.history.removeprefix(PLAYER),
            "number": number,
            "seq": record.seq,
            "position": entry.position,
            "at": record.at,
            "type": event.counts_as,
            "amount": event.amount,
            "reference": event.reference,
            "provider": getattr(event, "provider", None),
            "actor": record.actor,
            "currency": home.currency,
            "decimals": home.decimals,
        }
        for number, entry in transfers
        if isinstance(event := (record := entry.record).data, Transfer)
    ]
    return Upsert(TABLE, rows)


def seqs(database: Database, shard: int, player: str, first: int, last: int) -> list[int]:
    rows = database.find(TABLE, shard=shard, player=player, number=range(first, last + 1))
    return [row.seq for row in rows]


def search(
    database: Database, shard: int, player: str, count: int, reference: str
) -> tuple[bool, int | None]:
    """Whether the table reaches the player's transfer `count`, and the seq of `reference`."""
    asked = {"shard": shard, "player": player, "count": count, "reference": reference}
    ((found, seq),) = database.read(_SEARCH, **asked)
    return found, seq


def payments(database: Database, start: Instant, end: Instant) -> Sequence[Any]:
    """Time, reference, player, type, amount and provider of each deposit and withdrawal."""
    return database.read(_PAYMENTS, start=start, end=end)


def with_references(database: Database, references: Sequence[str]) -> Sequence[Any]:
    """The transfers with these references: the columns of `payments`, shard and position."""
    return database.read(_BY_REFERENCE, references=references)


def latest(
    database: Database, wanted: Mapping[str, str], shard: int | None, window: Window, limit: int
) -> Page[Any]:
    """A page of transfers with the `wanted` values, newest first. `shard` is any named player's."""
    tests: dict[str, Any] = {name: _c[name] == value for name, value in wanted.items()}
    listed = select(_c.player, _c.seq, _c.type, _c.amount, _c.reference, _c.provider, _c.actor)
    if shard is not None:
        listed = listed.where(_c.shard == shard, tests.pop("player"))
    elif "reference" in tests:
        listed = listed.where(tests.pop("reference"))
    elif wanted.get("type") == "adjustment":
        listed = listed.where(_IS_ADJUSTMENT)
    return newest_first(database, listed, TABLE, window, limit, list(tests.values()))


def providers(database: Database) -> list[str]:
    return [provider for (provider,) in database.read(_PROVIDERS)]
