"""A row for each player as they stand, with their open hand: what the back office lists."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Boolean, ColumnElement, Index, and_, func, not_, select, text, tuple_

from service.clock import Instant
from service.domain.game.tables import Table
from service.domain.markets import Market, Selection
from service.domain.player.state import FOR_EVER, Player
from service.log.envelope import history_of
from service.store.database.connection import Database, Upsert, Write
from service.store.database.markets import market_columns, market_in, market_of, selected
from service.store.database.schema import Name, Whole, column, key, only_where, sharded_table

_HAS_OPEN_HAND = text("hand_started_at IS NOT NULL")
_SEARCHED = ("suspended", "closed", "excluded_until", "shard")
_RESTRICTED = {
    "suspended": text("suspended"),
    "closed": text("closed"),
    "excluded": text("excluded_until > ''"),
}

TABLE = sharded_table(
    "accounts",
    key("player", Name),
    column("opened_at", Name),
    column("last_event_at", Name),
    column("seamless", Boolean),
    *(column(name, Whole) for name in ("purse", "stack", "in_play", "balance", "hands_played")),
    column("suspended", Boolean),
    column("closed", Boolean),
    column("excluded_until", Name),
    *(column(name, Name, null=True) for name in ("hand_started_at", "hand_moved_at", "hand_table")),
    *(column(name, Whole) for name in ("hand_row", "hand_payout", "hand_stake")),
    *market_columns(),
    # Either order's index holds all that a search tests or gives, so none reads the table.
    Index("accounts_by_id", "player", *_SEARCHED),
    Index("accounts_by_balance", "balance", "player", *_SEARCHED),
    *(
        Index(f"{name}_accounts", "player", "balance", *_SEARCHED, **only_where(test.text))
        for name, test in _RESTRICTED.items()
    ),
    Index("accounts_by_brand", "brand", "player"),
    Index(
        "open_hands_by_brand",
        "brand",
        "hand_started_at",
        "player",
        **only_where(_HAS_OPEN_HAND.text),
    ),
    Index("accounts_by_open_hand", "hand_started_at", "player", **only_where(_HAS_OPEN_HAND.text)),
)
_c = TABLE.c
_ACCOUNT = [each for each in _c if not each.name.startswith("hand_")]
_OPEN_HANDS = select(
    _c.player,
    _c.hands_played.label("number"),
    _c.hand_table.label("table"),
    _c.hand_stake.label("stake"),
    _c.hand_row.label("row"),
    _c.hand_payout.label("payout"),
    _c.hand_started_at.label("started_at"),
    _c.hand_moved_at.label("moved_at"),
    *market_in(TABLE),
).where(_HAS_OPEN_HAND)
_WAGER = (*market_in(TABLE), _c.hand_table, _c.hand_stake)
_OPEN_STAKES = select(*_WAGER, func.count().label("hands")).where(_HAS_OPEN_HAND).group_by(*_WAGER)


class AccountFilter(Struct, frozen=True):
    """Which accounts to list. `search` is any part of an id, in any case."""

    search: str | None = None
    standing: str | None = None
    min_balance: int | None = None
    max_balance: int | None = None

    @property
    def by_balance(self) -> bool:
        return (self.min_balance, self.max_balance) != (None, None)


def saved(
    shard: int, markets: Mapping[str, Market], players: Iterable[tuple[Player, Instant]]
) -> Write:
    """The write that stores these accounts. Each player comes with their time of opening."""
    rows = [
        {"shard": shard} | _row(player, at) | asdict(markets[history_of(player.id)])
        for player, at in players
    ]
    return Upsert(TABLE, rows)


def matching(
    database: Database,
    selection: Selection,
    wanted: AccountFilter,
    now: Instant,
    after: tuple[int, str] | None,
    count: int,
) -> Sequence[Any]:
    """The matching accounts by id, or by falling balance if that is filtered.

    `after` is the balance and the id of the last account that was listed.
    """
    tests = [*selected(TABLE, selection), *_standing(wanted.standing, now)]
    if wanted.search:
        tests.append(_contains(database, wanted.search))
    if wanted.min_balance is not None:
        tests.append(_c.balance >= wanted.min_balance)
    if wanted.max_balance is not None:
        tests.append(_c.balance <= wanted.max_balance)
    if after:
        place = tuple_(_c.balance, _c.player)
        tests.append(place < after if wanted.by_balance else _c.player > after[1])
    order = (_c.balance.desc(), _c.player.desc()) if wanted.by_balance else (_c.player.asc(),)
    found = select(_c.shard, _c.player).where(*tests).order_by(*order).limit(count).subquery()
    joined = found.join(TABLE, and_(_c.shard == found.c.shard, _c.player == found.c.player))
    return database.read(select(*_ACCOUNT).select_from(joined).order_by(*order))


def open_hands(
    database: Database, selection: Selection, after: tuple[Instant, str] | None, count: int
) -> Sequence[Any]:
    """The open hands, oldest first. `after` is when a hand began, and its player."""
    place = (_c.hand_started_at, _c.player)
    query = _OPEN_HANDS.where(tuple_(*place) > after) if after else _OPEN_HANDS
    return database.read(query.where(*selected(TABLE, selection)).order_by(*place).limit(count))


def exposure(
    database: Database, selection: Selection, tables: Mapping[str, Table]
) -> Counter[Market]:
    """What each market's open hands would pay if each came to its table's best tower."""
    most = Counter[Market]()
    for row in database.read(_OPEN_STAKES.where(*selected(TABLE, selection))):
        if table := tables.get(row.hand_table):
            most[market_of(row)] += row.hands * table.largest_payout(row.hand_stake)
    return most


def markets_of(database: Database, shard: int, players: Iterable[str]) -> dict[str, Market]:
    rows = database.find(TABLE, shard=shard, player=players)
    return {row.player: market_of(row) for row in rows}


def seamless_brand(database: Database, brands: Iterable[str]) -> str | None:
    """One of these brands in which an account that is not closed keeps its money in a wallet."""
    query = select(_c.brand).where(_c.brand.in_(list(brands)), _c.seamless, not_(_c.closed))
    return next((brand for (brand,) in database.read(query.limit(1))), None)


def _standing(standing: str | None, now: Instant) -> tuple[Any, ...]:
    match standing:
        case None:
            return ()
        case "active":
            return not_(_c.suspended), not_(_c.closed), _c.excluded_until <= now
        case "excluded":
            return _RESTRICTED["excluded"], _c.excluded_until > now
        case "excluded_permanently":
            return _RESTRICTED["excluded"], _c.excluded_until == FOR_EVER
        case _:
            return (_RESTRICTED[standing],)


def _contains(database: Database, part: str) -> ColumnElement[bool]:
    """The test that an id holds `part`, in any case. SQLite's LIKE ignores case, and faster."""
    ids = _c.player if database.file else func.lower(_c.player, type_=Name)
    return ids.contains(part.lower(), autoescape=True)


def _row(player: Player, opened_at: Instant) -> dict[str, Any]:
    hand = player.open_hand
    row = hand.rows[-1] if hand and hand.rows else None
    return {
        "player": player.id,
        "opened_at": opened_at,
        "last_event_at": player.head.at,
        "seamless": player.wallet is not None,
        "purse": player.purse,
        "stack": player.stack,
        "in_play": player.in_play,
        "balance": player.balance,
        "hands_played": player.hands_played,
        "suspended": player.suspended,
        "closed": player.closed,
        "excluded_until": player.excluded_until,
        "hand_started_at": hand and hand.started_at,
        "hand_moved_at": hand and hand.at,
        "hand_table": hand and hand.bet.table,
        "hand_stake": hand.bet.stake if hand else 0,
        "hand_row": row.row if row else 0,
        "hand_payout": row.payout if row else 0,
    }
