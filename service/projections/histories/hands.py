"""A row for each settled hand: what reports list, and where to find its events."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import BigInteger, Index, LargeBinary, Text, bindparam, func, select, text

from service.domain.game.tower import Outcome
from service.domain.ledger.postings import SettledHand
from service.domain.markets import Market, Selection
from service.domain.player.state import Hand, HandIndex, commitment_prefix
from service.log.envelope import history_of
from service.store.database.connection import Database, Upsert, Write
from service.store.database.markets import (
    market_columns,
    market_in,
    selected,
)
from service.store.database.schema import Name, Whole, column, key, only_where, sharded_table
from service.store.database.timeline import Page, Window, newest_first

_COMMON = (Outcome.CASHED_OUT, Outcome.MISFORTUNE)
_IS_RARE = text("outcome NOT IN ('cashed_out', 'misfortune')")
_FEW = 5000

TABLE = sharded_table(
    "settled_hands",
    key("player", Name),
    key("number", Whole),
    column("position", BigInteger),  # of the event that settled it
    column("at", Name),
    column("table_id", Name),
    column("stake", Whole),
    column("payout", Whole),
    column("outcome", Text),
    column("commitment", Name),
    column("events", LargeBinary),
    *market_columns(),
    column("free", Name, null=True),
    Index("settled_hands_by_time", "at"),
    Index("settled_hands_by_brand", "brand", "at"),
    Index("settled_hands_by_table", "table_id", "at"),
    Index("settled_hands_by_payout", "payout"),
    Index("settled_hands_by_commitment", "commitment"),
    Index("rare_hands", "outcome", "at", **only_where(_IS_RARE.text)),
)
_c = TABLE.c
_INDEXES = (
    select(_c.events)
    .where(_c.shard == bindparam("shard"), _c.player == bindparam("player"))
    .where(_c.number.between(bindparam("first"), bindparam("last")))
    .order_by(_c.number)
)
_BETS = _INDEXES.with_only_columns(_c.position, _c.table_id, _c.stake, _c.free)
_COMMITTED = select(_c.player, _c.number).where(_c.commitment == bindparam("prefix"))
_LISTED = select(
    _c.player,
    _c.number,
    _c.table_id,
    _c.stake,
    _c.payout,
    _c.outcome,
    _c.at,
    *market_in(TABLE),
    _c.free,
)
_read_index = msgspec.json.Decoder(HandIndex).decode


class HandFilter(Struct, frozen=True):
    table: str | None = None
    outcome: Outcome | None = None
    min_payout: int = 0

    def admits(self, hand: SettledHand) -> bool:
        return (
            self.table in (None, hand.table)
            and self.outcome in (None, hand.outcome)
            and hand.payout >= self.min_payout
        )


def saved(
    shard: int, markets: Mapping[str, Market], hands: Iterable[tuple[str, int, Hand]]
) -> Write:
    """Each hand comes with its player and its settlement's position. `markets` is by history."""
    rows = [
        {
            "shard": shard,
            "player": player,
            "number": hand.number,
            "position": position,
            "at": hand.at,
            "table_id": hand.bet.table,
            "stake": hand.bet.stake,
            "payout": hand.settled.payout,
            "outcome": hand.settled.outcome.value,
            "commitment": commitment_prefix(hand.commitment),
            "events": msgspec.json.encode(hand.index),
            "free": hand.bet.free,
            **asdict(markets[history_of(player)]),
        }
        for player, position, hand in hands
        if hand.settled
    ]
    return Upsert(TABLE, rows)


def indexes(database: Database, shard: int, player: str, first: int, last: int) -> list[HandIndex]:
    rows = database.read(_INDEXES, shard=shard, player=player, first=first, last=last)
    return [_read_index(stored) for (stored,) in rows]


def bets(
    database: Database, shard: int, wanted: Sequence[tuple[str, int]]
) -> dict[int, dict[str, Any]]:
    """Each numbered hand's `table`, `stake` and `free`, by the position of its settlement."""
    numbers = defaultdict(list)
    for player, number in wanted:
        numbers[player].append(number)
    found = {}
    with database.connection():
        for player, own in numbers.items():
            rows = database.read(_BETS, shard=shard, player=player, first=min(own), last=max(own))
            for position, table, stake, free in rows:
                found[position] = {"table": table, "stake": stake, "free": free}
    return found


def committed_to(database: Database, commitment: str) -> list[tuple[str, int]]:
    """The player and number of each hand whose commitment starts as this one does."""
    rows = database.read(_COMMITTED, prefix=commitment_prefix(commitment))
    return [(player, number) for player, number in rows]


def latest(
    database: Database, selection: Selection, wanted: HandFilter, window: Window, limit: int
) -> Page[SettledHand]:
    """An index narrows the search by one filter, and the others are tested on what it finds."""
    tests: dict[str, Any] = {}
    if wanted.table:
        tests["table"] = _c.table_id == wanted.table
    if wanted.outcome:
        tests["outcome"] = _c.outcome == str(wanted.outcome)
    if wanted.min_payout:
        tests["payout"] = _c.payout >= wanted.min_payout
    if wanted.min_payout and _few(database, tests["payout"]):
        few = (
            select(TABLE)
            .where(*tests.values(), *selected(TABLE, selection))
            .cte()
            .prefix_with("MATERIALIZED")
        )
        query = select(*(few.c[each.name] for each in _LISTED.selected_columns))
        rows, cursor = newest_first(database, query, few, window, limit)
    else:
        rare = wanted.outcome and wanted.outcome not in _COMMON
        indexed = [_IS_RARE, tests.pop("outcome")] if rare else [tests.pop("table", True)]
        query = _LISTED.where(*indexed, *selected(TABLE, selection))
        rows, cursor = newest_first(database, query, TABLE, window, limit, list(tests.values()))
    return _listed(rows), cursor


def _few(database: Database, test: Any) -> bool:
    found = select(_c.payout).where(test).order_by(_c.payout.desc()).limit(_FEW).subquery()
    return bool(database.read(select(func.count()).select_from(found))[0][0] < _FEW)


def _listed(rows: Sequence[Any]) -> list[SettledHand]:
    return [SettledHand(*row[:5], Outcome(row.outcome), *row[6:11]) for row in rows]  # type: ignore[call-arg]
