"""A brand and a currency on every row that holds money, and the figures of free rounds.

All of these tables are derived. Their projections' versions change, so workers fill them again.
"""

from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, LargeBinary, SmallInteger

from service.store.database.schema import Name, Whole, column, key, only_where

revision, down_revision = "0015", "0014"

_MARKET: dict[str, Any] = {"brand": Name, "currency": Name, "decimals": Integer}
_FIGURES = (
    *("deposits", "withdrawals", "adjustments", "buy_ins", "departures", "bets", "stakes"),
    *("payouts", "hands", "voids", "jackpots", "largest_win"),
    *("wallet_debits", "wallet_dues", "wallet_returns"),
    *("free_hands", "free_bets", "free_stakes", "free_payouts"),
)
_VOLUME = ("hands", "stakes", "payouts", "squared_stakes", "squared_payouts", "products")
_INDEXES = {
    "quarter_totals_by_day": "quarter_totals day brand currency",
    "day_totals_by_day": "day_totals day table_id largest_win",
    "day_totals_by_brand": "day_totals brand day currency table_id largest_win",
    "day_totals_by_table": "day_totals shard brand currency decimals table_id day",
    "largest_wins_by_day": "largest_wins day largest",
    "largest_wins_by_brand": "largest_wins brand day currency largest",
    "table_volumes_by_day": "table_volumes day brand currency",
    "staff_play_by_time": "staff_play last_at",
    "staff_play_by_brand": "staff_play brand last_at",
    "staff_play_by_actor": "staff_play actor last_at",
    "books_by_brand": "books brand history",
    "accounts_by_brand": "accounts brand player",
    "actions_by_brand": "actions brand at",
    "settled_hands_by_brand": "settled_hands brand at",
    "wallet_rounds_by_brand": "wallet_rounds brand at",
    "wallet_rounds_by_closing": "wallet_rounds closing",
}
# Users' queries name these columns, so a view keeps them in order, and gains others at its end.
_VIEWS = {
    "hands": """SELECT player, number, table_id, stake, payout, outcome,
        at{as_time} AS settled_at, at AS settled_at_text, currency, decimals, brand, free
    FROM settled_hands""",
    "transfers": """SELECT player, number, type, amount, reference, provider, actor,
        at{as_time} AS made_at, at AS made_at_text, currency, decimals,
        CAST('main' AS text) AS brand
    FROM player_transfers LEFT JOIN store_currency ON store_currency.shard = 0""",
    "daily_totals": """SELECT day{as_day} AS day, NULLIF(table_id, '') AS table_id,
        sum(hands) AS hands, sum(stakes) AS stakes, sum(payouts) AS payouts,
        sum(stakes) - sum(payouts) AS ggr, sum(voids) AS voids, sum(jackpots) AS jackpots,
        max(largest_win) AS largest_win, sum(deposits) AS deposits,
        sum(withdrawals) AS withdrawals, sum(adjustments) AS adjustments,
        sum(wallet_debits) - sum(wallet_returns) AS wallet_net, currency, decimals, brand,
        sum(free_hands) AS free_hands, sum(free_stakes) AS free_stakes,
        sum(free_payouts) AS free_payouts
    FROM day_totals WHERE day_totals.day LIKE '____-__-__'
    GROUP BY day_totals.day, table_id, brand, currency, decimals""",
}


def upgrade() -> None:
    # The old table stays until its view is replaced: dropping a view would drop its grants.
    op.rename_table("day_totals", "old_day_totals")
    _replace_keyed_tables()
    _add_columns()
    _replace_views()
    op.drop_table("old_day_totals")
    for name, parts in _INDEXES.items():
        table, *columns = parts.split()
        op.create_index(name, table, columns)
    open_hands = only_where("hand_started_at IS NOT NULL")
    op.create_index(
        "open_hands_by_brand", "accounts", ["brand", "hand_started_at", "player"], **open_hands
    )


def _replace_keyed_tables() -> None:
    """The market joins these tables' primary keys."""
    for table in ("quarter_totals", "largest_wins", "table_volumes", "staff_play"):
        op.drop_table(table)
    by_day = (*_MARKET, "day", "table_id")
    _create("quarter_totals", ("start", *by_day), dict.fromkeys(_FIGURES, Whole))
    _create("day_totals", by_day, dict.fromkeys(_FIGURES, Whole) | {"earlier": LargeBinary})
    _create("largest_wins", ("day", *_MARKET), {"largest": Whole, "hands": LargeBinary})
    volume = dict.fromkeys((*_VOLUME, "largest_stake"), Whole) | {"latest": Name}
    _create("table_volumes", ("day", *_MARKET, "table_id"), volume)
    packed = {"first_at": Name, "last_at": Name, "events": LargeBinary}
    _create("staff_play", ("stretch", "hour", "actor", *_MARKET), packed)


def _create(table: str, keys: tuple[str, ...], others: dict[str, Any]) -> None:
    kinds = _MARKET | {"shard": SmallInteger, "stretch": BigInteger}
    op.create_table(
        table,
        *(key(name, kinds.get(name, Name)) for name in ("shard", *keys)),
        *(column(name, kind) for name, kind in others.items()),
        sqlite_with_rowid=False,
    )


def _add_columns() -> None:
    """SQLite adds a column that is NOT NULL only with a default."""
    for table in ("books", "accounts", "actions", "settled_hands", "wallet_rounds", "luck_alarms"):
        op.execute(f"DELETE FROM {table}")
        for name, kind in _MARKET.items():
            op.add_column(table, Column(name, kind, nullable=False, server_default="0"))
    op.add_column("accounts", Column("hand_stake", Whole, nullable=False, server_default="0"))
    op.add_column("settled_hands", column("free", Name, null=True))
    op.add_column("wallet_rounds", column("closing", Name, null=True))


def _replace_views() -> None:
    for name, query in _VIEWS.items():
        if op.get_context().dialect.name == "postgresql":
            query = query.format(as_time="::timestamptz", as_day="::date")
            op.execute(f"CREATE OR REPLACE VIEW {name} AS {query}")
        else:
            op.execute(f"DROP VIEW {name}")
            op.execute(f"CREATE VIEW {name} AS {query.format(as_time='', as_day='')}")
