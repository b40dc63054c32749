"""The index of seamless rounds, and the analysts' views.

Users' own queries name the views' columns, so a later migration may add to them and change none.
It must use CREATE OR REPLACE VIEW in PostgreSQL, where dropping a view drops its grants too.
"""

from alembic import op
from sqlalchemy import BigInteger, Index, Integer, SmallInteger

from service.store.database.schema import Name, column, key

revision, down_revision = "0008", "0007"

# A left join, so that no row is hidden while `rebuild` has yet to read the log's first event.
# Naming the key tells the planner that it finds one row: a table this small is never analysed.
_IN_CURRENCY = "LEFT JOIN store_currency ON store_currency.shard = 0"
_VIEWS = (
    f"""CREATE VIEW hands AS
    SELECT player, number, table_id, stake, payout, outcome,
        at{{as_time}} AS settled_at, at AS settled_at_text, currency, decimals
    FROM settled_hands {_IN_CURRENCY}""",
    f"""CREATE VIEW transfers AS
    SELECT player, number, type, amount, reference, provider, actor,
        at{{as_time}} AS made_at, at AS made_at_text, currency, decimals
    FROM player_transfers {_IN_CURRENCY}""",
    f"""CREATE VIEW daily_totals AS
    SELECT span{{as_day}} AS day, NULLIF(table_id, '') AS table_id,
        sum(hands) AS hands, sum(stakes) AS stakes, sum(payouts) AS payouts,
        sum(stakes) - sum(payouts) AS ggr, sum(voids) AS voids, sum(jackpots) AS jackpots,
        max(largest_win) AS largest_win, sum(deposits) AS deposits,
        sum(withdrawals) AS withdrawals, sum(adjustments) AS adjustments,
        sum(wallet_debits) - sum(wallet_returns) AS wallet_net, currency, decimals
    FROM ledger_totals {_IN_CURRENCY}
    WHERE span LIKE '____-__-__'
    GROUP BY span, table_id, currency, decimals""",
)
_CASTS = {
    "postgresql": {"as_time": "::timestamptz", "as_day": "::date"},
    "sqlite": {"as_time": "", "as_day": ""},  # its date functions take ISO 8601 text
}


def upgrade() -> None:
    op.create_table(
        "wallet_rounds",
        key("shard", SmallInteger),
        key("position", BigInteger),
        column("at", Name),
        column("debit", Name),
        column("result", BigInteger, null=True),
        column("delivery", BigInteger, null=True),
        Index("wallet_rounds_by_debit", "debit", "shard"),
        Index("wallet_rounds_by_time", "at"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "store_currency",
        key("shard", SmallInteger),
        column("currency", Name),
        column("decimals", Integer),
        sqlite_with_rowid=False,
    )
    for view in _VIEWS:
        op.execute(view.format_map(_CASTS[op.get_context().dialect.name]))
