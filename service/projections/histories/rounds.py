"""A row for each debit asked of a wallet: where its round's events lie in their shard."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import BigInteger, Index, bindparam, func, or_, select, update

from service.clock import Instant
from service.domain.events import player as events
from service.domain.events.records import Entry
from service.domain.ledger.rounds import RoundEvent, closing_id_in
from service.domain.markets import Market, Selection
from service.store.database.connection import Change, Database, Upsert, Write
from service.store.database.markets import (
    market_columns,
    market_of,
    selected,
)
from service.store.database.schema import Name, column, key, sharded_table
from service.store.database.timeline import Page, Window, newest_first

TABLE = sharded_table(
    "wallet_rounds",
    key("position", BigInteger),  # of the request
    column("at", Name),
    column("debit", Name),
    # Position of the latest of BetFailed, BetPlaced and HandSettled.
    column("result", BigInteger, null=True),
    # Position of the last event about its credit or rollback.
    column("delivery", BigInteger, null=True),
    column("closing", Name, null=True),  # the id of its credit or rollback
    *market_columns(),
    Index("wallet_rounds_by_closing", "closing"),
    Index("wallet_rounds_by_brand", "brand", "at"),
    Index("wallet_rounds_by_debit", "debit", "shard"),
    Index("wallet_rounds_by_time", "at"),
)
_c = TABLE.c
_ROUND = update(TABLE).where(_c.debit == bindparam("id"), _c.shard == bindparam("of"))
_RESULT = _ROUND.values(result=bindparam("event"), closing=bindparam("due"))
_DELIVERY = _ROUND.values(delivery=bindparam("event"))
# An `already_closed` that arrives after ops has settled the round changes nothing.
_FIRST_DELIVERY = _DELIVERY.where(_c.delivery.is_(None))
_UPDATES = {
    events.BetPlaced: _RESULT,
    events.BetFailed: _RESULT,
    events.HandSettled: _RESULT,
    events.WalletAlreadyClosed: _FIRST_DELIVERY,
    events.WalletConfirmed: _DELIVERY,
    events.SettledByOtherMeans: _DELIVERY,
    events.WalletConfirmedLate: _DELIVERY,
}
_PLACES = select(_c.shard, _c.position, _c.result, _c.delivery)
_IDS_AT_ONCE = 1000


class RoundPlaces(Struct, frozen=True):
    """The positions of the events that say how a round stands, its request first."""

    shard: int
    positions: list[int]


def saved(shard: int, markets: Mapping[str, Market], entries: Iterable[Entry]) -> list[Write]:
    """The updates run a type at a time, so `_UPDATES` lists the types in a round's own order."""
    requests = []
    changes: dict[type, list[dict[str, object]]] = {kind: [] for kind in _UPDATES}
    for entry in entries:
        event, position = entry.record.data, entry.position
        if isinstance(event, events.BetRequested):
            row = {"shard": shard, "position": position, "at": entry.record.at}
            row |= asdict(markets[entry.record.history])
            requests.append(row | {"debit": event.debit, "result": None, "delivery": None})
        elif isinstance(event, RoundEvent) and event.debit is not None:
            change = {"of": shard, "id": event.debit, "event": position}
            due = {} if isinstance(event, events.Delivery) else {"due": closing_id_in(event)}
            changes[type(event)].append(change | due)
    return [Upsert(TABLE, requests), *(Change(_UPDATES[kind], changes[kind]) for kind in _UPDATES)]


def latest(
    database: Database, selection: Selection, debit: str | None, window: Window, limit: int
) -> Page[RoundPlaces]:
    query = select(_c.result, _c.delivery).where(*([_c.debit == debit] if debit else []))
    rows, cursor = newest_first(
        database, query.where(*selected(TABLE, selection)), TABLE, window, limit
    )
    found = [
        RoundPlaces(shard, [each for each in (request, result, delivery) if each])
        for result, delivery, _, shard, request in rows
    ]
    return found, cursor


def debit_closed_by(database: Database, closing: str) -> str | None:
    """The debit of the credit or rollback with this id."""
    rows = database.read(select(_c.debit).where(_c.closing == closing))
    return next((debit for (debit,) in rows), None)


def active(
    database: Database, selection: Selection, since: Instant, start: Instant, end: Instant
) -> list[RoundPlaces]:
    """The rounds that began from `start` to `end`, and those from `since` that closed then."""
    wanted, earlier = selected(TABLE, selection), (_c.at >= since, _c.at < start)
    lasts = select(_c.shard, func.max(_c.position).label("last")).where(*wanted, *earlier)
    last = lasts.group_by(_c.shard).subquery()
    late = _PLACES.where(*earlier, _c.shard == last.c.shard, _c.delivery > last.c.last)
    queries = (late, _PLACES.where(_c.at >= start, _c.at < end))
    return [_place(row) for query in queries for row in database.read(query.where(*wanted))]


def under(database: Database, selection: Selection, ids: Sequence[str]) -> list[RoundPlaces]:
    """The rounds whose debit or closing has one of these ids."""
    found = []
    for first in range(0, len(ids), _IDS_AT_ONCE):
        some = ids[first : first + _IDS_AT_ONCE]
        rows = database.read(select(TABLE).where(or_(_c.debit.in_(some), _c.closing.in_(some))))
        found += [_place(row) for row in rows if selection.admits(market_of(row))]
    return found


def known(database: Database, debits: Iterable[str]) -> set[str]:
    """The debits, among these, that the log has."""
    return {debit for (debit,) in database.read(select(_c.debit).where(_c.debit.in_(debits)))}


def _place(row: Any) -> RoundPlaces:
    return RoundPlaces(
        row.shard, [each for each in (row.position, row.result, row.delivery) if each]
    )
