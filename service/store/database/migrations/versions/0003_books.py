"""The ledger, and the breaks that reconciliation finds."""

from alembic import op
from sqlalchemy import Index, LargeBinary, SmallInteger, Text

from service.store.database.schema import Name, Whole, column, key, only_where

revision, down_revision = "0003", "0002"


def upgrade() -> None:
    op.create_table(
        "books",
        key("shard", SmallInteger),
        key("history", Name),
        column("day", Name),
        column("owed", Whole),
        column("book", LargeBinary),
        Index("books_by_history", "history"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "day_end_books",
        key("shard", SmallInteger),
        key("history", Name),
        key("day", Name),
        column("owed", Whole),
        column("book", LargeBinary),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "ledger_totals",
        key("shard", SmallInteger),
        key("span", Name),
        key("table_id", Name),
        column("deposits", Whole),
        column("withdrawals", Whole),
        column("adjustments", Whole),
        column("buy_ins", Whole),
        column("departures", Whole),
        column("bets", Whole),
        column("stakes", Whole),
        column("payouts", Whole),
        column("hands", Whole),
        column("voids", Whole),
        column("jackpots", Whole),
        column("largest_win", Whole),
        column("wallet_debits", Whole),
        column("wallet_dues", Whole),
        column("wallet_returns", Whole),
        Index("ledger_totals_by_span", "span"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "largest_wins",
        key("shard", SmallInteger),
        key("span", Name),
        column("largest", Whole),
        column("hands", LargeBinary),
        Index("largest_wins_by_span", "span", "largest"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "breaks",
        key("id", Name),
        column("source", Name),
        column("found_at", Name),
        column("gone_at", Name, null=True),
        column("details", LargeBinary),
        Index("lasting_breaks", "source", **only_where("gone_at IS NULL")),
    )
    op.create_table(
        "sweeps",
        key("part", Name),
        column("at", Text),
        column("rests_until", Text),
    )
