"""A row for each settled hand: what reports list, and where to find its events."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import BigInteger, FromClause, Index, LargeBinary, Select, Text, func, select, text

from service.clock import END_OF_TIME
from service.domain.game.tower import Outcome
from service.domain.ledger.postings import SettledHand
from service.domain.markets import Market, Selection
from service.domain.player.state import Hand, HandIndex, commitment_prefix
from service.log.envelope import history_of
from service.store.database.connection import Database, Upsert, Write
from service.store.database.markets import market_columns, selected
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
_LISTED = (  # in the order of SettledHand's fields
    *("player", "number", "table_id", "stake", "payout", "outcome", "at"),
    *("brand", "currency", "decimals", "free"),
)
_read_index = msgspec.json.Decoder(HandIndex).decode


class HandFilter(Struct, frozen=True):
    table: str | None = None
    outcome: Outcome | None = None
    min_payout: int = 0

    def tests(self) -> dict[str, Any]:
        """The SQL test of each filter that is set, by the filter's name."""
        tests = {
            "table": _c.table_id == self.table,
            "outcome": _c.outcome == str(self.outcome),
            "min_payout": _c.payout >= self.min_payout,
        }
        return {name: test for name, test in tests.items() if getattr(self, name)}


def saved(
    shard: int, markets: Mapping[str, Market], hands: Iterable[tuple[str, int, Hand]]
) -> Write:
    """The write that stores settled hands, each given with its player and position."""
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
    """A page of settled hands, newest first. One filter uses an index, and the rest do not."""
    tests = wanted.tests()
    source: FromClause = TABLE
    if wanted.min_payout and _fewer(database, tests["min_payout"], window.most_searched // 10):
        source = select(TABLE).where(*tests.values()).cte().prefix_with("MATERIALIZED")
        indexed: list[Any] = []
        tests.clear()
    elif wanted.outcome and wanted.outcome not in _COMMON:
        indexed = [_IS_RARE, tests.pop("outcome")]
    else:
        indexed = [tests.pop("table", True)]
    query = _listing(source, selection).where(*indexed)
    rows, cursor = newest_first(database, query, source, window, limit, list(tests.values()))
    return _listed(rows), cursor


def of_player(
    database: Database,
    shard: int,
    player: str,
    selection: Selection,
    wanted: HandFilter,
    window: Window,
    limit: int,
) -> Page[SettledHand]:
    """A page of one player's settled hands, newest first. Its cursor is a hand's number."""
    query = _listing(TABLE, selection).where(_c.shard == shard, _c.player == player)
    query = query.where(_c.at >= (window.start or ""), _c.at < (window.end or END_OF_TIME))
    if window.after:
        query = query.where(_c.number < int(window.after, 16))
    query = query.where(*wanted.tests().values()).order_by(_c.number.desc()).limit(limit + 1)
    rows = database.read(query)
    return _listed(rows[:limit]), f"{rows[limit - 1].number:030x}" if len(rows) > limit else None


def _listing(source: FromClause, selection: Selection) -> Select[Any]:
    return select(*(source.c[name] for name in _LISTED)).where(*selected(source, selection))


def _fewer(database: Database, test: Any, than: int) -> bool:
    found = select(_c.payout).where(test).order_by(_c.payout.desc()).limit(than).subquery()
    return bool(database.read(select(func.count()).select_from(found))[0][0] < than)


def _listed(rows: Sequence[Any]) -> list[SettledHand]:
    return [SettledHand(*row[:5], Outcome(row.outcome), *row[6:11]) for row in rows]  # type: ignore[call-arg]
