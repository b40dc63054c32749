"""A row for each debit asked of a wallet, with its round as it stands."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import asdict, astuple, fields
from sqlalchemy import BigInteger, Index, LargeBinary, select

from service.clock import Instant
from service.domain.events.player import BetRequested
from service.domain.events.records import Entry
from service.domain.ledger.rounds import Round, RoundEvent, fold_rounds
from service.domain.markets import Market, Selection
from service.store.database.connection import Database, Upsert, Write
from service.store.database.markets import market_columns, market_of, selected
from service.store.database.schema import Name, column, key, one_of, sharded_table
from service.store.database.timeline import Page, Window, newest_first

TABLE = sharded_table(
    "wallet_rounds",
    key("position", BigInteger),  # of the request
    column("at", Name),
    column("debit", Name),
    column("closing", Name, null=True),  # the id of its credit or rollback
    *market_columns(),
    column("changed_at", Name),
    column("round", LargeBinary),  # its fields, as a JSON array
    Index("wallet_rounds_by_closing", "closing"),
    Index("wallet_rounds_by_brand", "brand", "at"),
    Index("wallet_rounds_by_debit", "debit", "shard"),
    Index("wallet_rounds_by_time", "at"),
)
_c = TABLE.c
_WITH_IDS = select(TABLE).where(one_of(_c.debit, "debits") | one_of(_c.closing, "closings"))
_FIELDS: Any = tuple.__class_getitem__(tuple(field.type for field in fields(Round)))
_decode = msgspec.json.Decoder(_FIELDS).decode


def saved(
    database: Database, shard: int, markets: Mapping[str, Market], entries: Iterable[Entry]
) -> Write:
    """The rounds that these events begin or change."""
    about = [
        (event.debit, entry)
        for entry in entries
        if isinstance(event := entry.record.data, BetRequested | RoundEvent) and event.debit
    ]
    starts = {id_: e.position for id_, e in about if isinstance(e.record.data, BetRequested)}
    folded: dict[str, Round] = {}
    for row in database.find(TABLE, debit={debit for debit, _ in about} - starts.keys()):
        if row.shard == shard:
            folded[row.debit], starts[row.debit] = _round(row.round), row.position
    for _, entry in about:
        fold_rounds(folded, entry.record)
    latest = {debit: entry.record for debit, entry in about}
    rows = [
        {
            "shard": shard,
            "position": starts[debit],
            "at": each.requested_at,
            "debit": debit,
            "closing": each.closing_id,
            **asdict(markets[latest[debit].history]),
            "changed_at": latest[debit].at,
            "round": msgspec.json.encode(astuple(each)),
        }
        for debit, each in folded.items()
    ]
    return Upsert(TABLE, rows)


def latest(
    database: Database, selection: Selection, debit: str | None, window: Window, limit: int
) -> Page[tuple[Round, Market]]:
    query = select(_c.round, _c.brand, _c.currency, _c.decimals).where(*selected(TABLE, selection))
    query = query.where(_c.debit == debit) if debit else query
    rows, cursor = newest_first(database, query, TABLE, window, limit)
    return [(_round(row.round), market_of(row)) for row in rows], cursor


def debit_closed_by(database: Database, closing: str) -> str | None:
    """The debit of the credit or rollback with this id."""
    return next((row.debit for row in database.find(TABLE, closing=closing)), None)


def active(
    database: Database, selection: Selection, since: Instant, start: Instant, end: Instant
) -> list[Round]:
    """The rounds that began from `since` to `end`, and last changed at `start` or later."""
    when = (_c.at >= since, _c.at < end, _c.changed_at >= start)
    rows = database.read(select(_c.round).where(*when, *selected(TABLE, selection)))
    return [_round(stored) for (stored,) in rows]


def with_ids(database: Database, selection: Selection, ids: Sequence[str]) -> Iterator[Round]:
    """The rounds whose debit or closing has one of these ids."""
    rows = database.read(_WITH_IDS, debits=ids, closings=ids)
    return (_round(row.round) for row in rows if selection.admits(market_of(row)))


def _round(stored: bytes) -> Round:
    return Round(*_decode(stored))
