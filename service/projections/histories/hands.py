"""A row for each settled hand: what reports list, and where to find its events."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import BigInteger, FromClause, Index, LargeBinary, Text, func, select, text

from service.domain.game.tower import Outcome
from service.domain.ledger.postings import SettledHand
from service.domain.markets import Market, Selection
from service.domain.player.state import Hand, HandIndex, commitment_prefix
from service.log.envelope import history_of
from service.store.database.connection import Database, Upsert, Write
from service.store.database.markets import market_columns, market_in, selected
from service.store.database.schema import Name, Whole, column, key, only_where, sharded_table
from service.store.database.timeline import Page, Window, newest_first

_COMMON = (Outcome.CASHED_OUT, Outcome.MISFORTUNE)
_IS_RARE = text("outcome NOT IN ('cashed_out', 'misfortune')")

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
_LISTED = ("player", "number", "table_id", "stake", "payout", "outcome", "at")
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
    rows = database.find(TABLE, shard=shard, player=player, number=range(first, last + 1))
    return [_read_index(row.events) for row in rows]


def bets(
    database: Database, shard: int, wanted: Iterable[tuple[str, int]]
) -> dict[int, dict[str, Any]]:
    """Each numbered hand's `table`, `stake` and `free`, by the position of its settlement."""
    numbers = defaultdict(list)
    for player, number in wanted:
        numbers[player].append(number)
    with database.connection():
        return {
            row.position: {"table": row.table_id, "stake": row.stake, "free": row.free}
            for player, own in numbers.items()
            for row in database.find(TABLE, shard=shard, player=player, number=own)
        }


def committed_to(database: Database, commitment: str) -> list[tuple[str, int]]:
    """The player and number of each hand whose commitment starts as this one does."""
    rows = database.find(TABLE, commitment=commitment_prefix(commitment))
    return [(row.player, row.number) for row in rows]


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
    source: FromClause = TABLE
    if wanted.min_payout and _fewer(database, tests["payout"], window.most_searched // 10):
        source = select(TABLE).where(*tests.values()).cte().prefix_with("MATERIALIZED")
        indexed: list[Any] = []
        tests.clear()
    elif wanted.outcome and wanted.outcome not in _COMMON:
        indexed = [_IS_RARE, tests.pop("outcome")]
    else:
        indexed = [tests.pop("table", True)]
    query = select(*(source.c[name] for name in _LISTED), *market_in(source), source.c.free)
    query = query.where(*indexed, *selected(source, selection))
    rows, cursor = newest_first(database, query, source, window, limit, list(tests.values()))
    return _listed(rows), cursor


def _fewer(database: Database, test: Any, than: int) -> bool:
    found = select(_c.payout).where(test).order_by(_c.payout.desc()).limit(than).subquery()
    return bool(database.read(select(func.count()).select_from(found))[0][0] < than)


def _listed(rows: Sequence[Any]) -> list[SettledHand]:
    return [SettledHand(*row[:5], Outcome(row.outcome), *row[6:11]) for row in rows]  # type: ignore[call-arg]
