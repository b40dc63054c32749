"""A view refuses while its projection is filling, in place of giving a part of its rows.

A transfer's row also gains its currency, which the view took from a table of its own.
"""

from alembic import op
from sqlalchemy import Boolean, Column, Integer, true

from service.store.database.schema import Name

revision, down_revision = "0018", "0017"

_REFUSAL = "This view is incomplete until the workers have read the log. Try again later."


def _if_filled(table: str, projection: str) -> str:
    """The join has one row on its left, so SQLite makes the test even if the table is empty.

    That row is looked up by its whole key, or SQLite would sort the join and use no index's order.
    """
    one_row = "SELECT 1 FROM cursors WHERE shard = 0 AND projection = 'archive'"
    filling = f"SELECT 1 FROM cursors WHERE projection = '{projection}' AND filling"
    return f"""({one_row}) AS one CROSS JOIN {table}
    WHERE (SELECT CASE WHEN EXISTS ({filling}) THEN {{refuse}} ELSE true END)"""


# Users' queries name these columns, so a view keeps them in order, and gains others at its end.
_VIEWS = {
    "hands": f"""SELECT player, number, table_id, stake, payout, outcome,
        at{{as_time}} AS settled_at, at AS settled_at_text, currency, decimals, brand, free
    FROM {_if_filled("settled_hands", "histories")}""",
    "transfers": f"""SELECT player, number, type, amount, reference, provider, actor,
        at{{as_time}} AS made_at, at AS made_at_text, currency, decimals,
        CAST('main' AS text) AS brand
    FROM {_if_filled("player_transfers", "histories")}""",
    "daily_totals": f"""SELECT day{{as_day}} AS day, NULLIF(table_id, '') AS table_id,
        sum(hands) AS hands, sum(stakes) AS stakes, sum(payouts) AS payouts,
        sum(stakes) - sum(payouts) AS ggr, sum(voids) AS voids, sum(jackpots) AS jackpots,
        max(largest_win) AS largest_win, sum(deposits) AS deposits,
        sum(withdrawals) AS withdrawals, sum(adjustments) AS adjustments,
        sum(wallet_debits) - sum(wallet_returns) AS wallet_net, currency, decimals, brand,
        sum(free_hands) AS free_hands, sum(free_stakes) AS free_stakes,
        sum(free_payouts) AS free_payouts
    FROM {_if_filled("day_totals", "ledger")} AND day_totals.day LIKE '____-__-__'
    GROUP BY day_totals.day, table_id, brand, currency, decimals""",
}


def upgrade() -> None:
    op.add_column("cursors", Column("filling", Boolean, nullable=False, server_default=true()))
    for name, kind in (("currency", Name), ("decimals", Integer)):
        op.add_column("player_transfers", Column(name, kind, nullable=False, server_default="0"))
    if op.get_context().dialect.name == "postgresql":
        op.execute(
            "CREATE FUNCTION view_is_incomplete() RETURNS boolean LANGUAGE plpgsql"
            f" AS $$ BEGIN RAISE '{_REFUSAL}'; END $$"
        )
        parts = {"as_time": "::timestamptz", "as_day": "::date", "refuse": "view_is_incomplete()"}
        for name, query in _VIEWS.items():
            op.execute(f"CREATE OR REPLACE VIEW {name} AS {query.format_map(parts)}")
    else:
        # Only a trigger may RAISE in SQLite. The error for a bad JSON path quotes the path.
        parts = {"as_time": "", "as_day": "", "refuse": f"json_extract('0', '{_REFUSAL}')"}
        for name, query in _VIEWS.items():
            op.execute(f"DROP VIEW {name}")
            op.execute(f"CREATE VIEW {name} AS {query.format_map(parts)}")
    op.drop_table("store_currency")
