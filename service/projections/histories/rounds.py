"""A row for each debit asked of a wallet: where its round's events lie in their shard."""

from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import BigInteger, Index, bindparam, select, update

from service.domain.events import player as events
from service.domain.events.records import Entry
from service.domain.ledger.rounds import RoundEvent, closing_id_in
from service.domain.markets import Market, Selection
from service.store.database.connection import Change, Database, Upsert, Write
from service.store.database.markets import (
    market_columns,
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


def known(database: Database, debits: Iterable[str]) -> set[str]:
    """The debits, among these, that the log has."""
    return {debit for (debit,) in database.read(select(_c.debit).where(_c.debit.in_(debits)))}
