"""Totals by quarter of an hour and a cache by day, in place of hours, days, months and years.

An hour cannot be split into quarters, so the ledger's version changes too, and workers post the log
again. Renaming a table keeps the view `daily_totals` over it, and that view's grants.
"""

from alembic import op
from sqlalchemy import Column, Index, LargeBinary, SmallInteger

from service.store.database.schema import Name, Whole, column, key

revision, down_revision = "0012", "0011"

_FIGURES = (
    *("deposits", "withdrawals", "adjustments", "buy_ins", "departures", "bets", "stakes"),
    *("payouts", "hands", "voids", "jackpots", "largest_win"),
    *("wallet_debits", "wallet_dues", "wallet_returns"),
)


def upgrade() -> None:
    op.create_table(
        "quarter_totals",
        key("shard", SmallInteger),
        key("start", Name),
        key("table_id", Name),
        *(column(name, Whole) for name in _FIGURES),
        Index("quarter_totals_by_start", "start"),
        sqlite_with_rowid=False,
    )
    for table in ("ledger_totals", "largest_wins"):
        op.execute(f"DELETE FROM {table}")
        op.drop_index(f"{table}_by_span")
        op.execute(f"ALTER TABLE {table} RENAME COLUMN span TO day")
    op.rename_table("ledger_totals", "day_totals")
    # SQLite adds a column that is NOT NULL only with a default.
    op.add_column("day_totals", Column("earlier", LargeBinary, nullable=False, server_default=""))
    op.create_index("day_totals_by_day", "day_totals", ["day", "table_id", "largest_win"])
    op.create_index("day_totals_by_table", "day_totals", ["shard", "table_id", "day"])
    op.create_index("largest_wins_by_day", "largest_wins", ["day", "largest"])
