"""The indexes of each history, and the Merkle tree."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Index, Integer, LargeBinary, SmallInteger, Text

from service.store.database.schema import Name, Whole, column, key, only_where

revision, down_revision = "0002", "0001"


def upgrade() -> None:
    op.create_table(
        "history_states",
        key("shard", SmallInteger),
        key("name", Name),
        column("state", LargeBinary),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "event_positions",
        key("shard", SmallInteger),
        key("history", Name),
        key("chunk", Integer),
        column("positions", LargeBinary),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "settled_hands",
        key("shard", SmallInteger),
        key("player", Name),
        key("number", Whole),
        column("position", BigInteger),
        column("at", Name),
        column("table_id", Name),
        column("stake", Whole),
        column("payout", Whole),
        column("outcome", Text),
        column("commitment", Name),
        column("events", LargeBinary),
        Index(
            "rare_hands",
            "outcome",
            "at",
            **only_where("outcome NOT IN ('cashed_out', 'misfortune')"),
        ),
        Index("settled_hands_by_commitment", "commitment"),
        Index("settled_hands_by_payout", "payout"),
        Index("settled_hands_by_table", "table_id", "at"),
        Index("settled_hands_by_time", "at"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "player_transfers",
        key("shard", SmallInteger),
        key("player", Name),
        key("number", BigInteger),
        column("seq", Whole),
        column("position", BigInteger),
        column("at", Name),
        column("type", Text),
        column("amount", Whole),
        column("reference", Name),
        column("provider", Name, null=True),
        column("actor", Name),
        Index("player_transfers_by_reference", "reference"),
        Index("player_transfers_by_time", "at", "position", "type", "provider", "actor"),
        Index("adjustments_by_time", "at", **only_where("type = 'adjustment'")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "actions",
        key("shard", SmallInteger),
        key("position", BigInteger),
        column("at", Name),
        column("type", Text),
        column("actor", Name),
        column("player", Name, null=True),
        column("control", Boolean),
        Index("actions_by_time", "at"),
        Index("controls_by_time", "at", **only_where("control")),
        Index("actions_by_player", "player", "at"),
        Index("actions_by_type", "type", "at"),
        Index("actions_by_actor", "actor", "at"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tree_nodes",
        key("shard", SmallInteger),
        key("tile", BigInteger),
        column("nodes", LargeBinary),
        sqlite_with_rowid=False,
    )
