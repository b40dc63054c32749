"""Each player as they stand, and the audit trail's index of play by staff keys."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Index, LargeBinary, SmallInteger

from service.store.database.schema import Name, Whole, column, key, only_where

revision, down_revision = "0010", "0009"


def upgrade() -> None:
    searched = ("suspended", "closed", "excluded_until", "shard")
    restricted = ("player", "balance", *searched)
    op.create_table(
        "accounts",
        key("shard", SmallInteger),
        key("player", Name),
        column("opened_at", Name),
        column("last_event_at", Name),
        column("seamless", Boolean),
        *(column(name, Whole) for name in ("purse", "stack", "in_play", "balance", "hands_played")),
        column("suspended", Boolean),
        column("closed", Boolean),
        column("excluded_until", Name),
        column("hand_started_at", Name, null=True),
        column("hand_moved_at", Name, null=True),
        column("hand_table", Name, null=True),
        column("hand_row", Whole),
        column("hand_payout", Whole),
        Index("accounts_by_id", "player", *searched),
        Index("accounts_by_balance", "balance", "player", *searched),
        Index("suspended_accounts", *restricted, **only_where("suspended")),
        Index("closed_accounts", *restricted, **only_where("closed")),
        Index("excluded_accounts", *restricted, **only_where("excluded_until > ''")),
        Index(
            "accounts_by_open_hand",
            "hand_started_at",
            "player",
            **only_where("hand_started_at IS NOT NULL"),
        ),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "staff_play",
        key("shard", SmallInteger),
        key("stretch", BigInteger),
        key("hour", Name),
        key("actor", Name),
        column("first_at", Name),
        column("last_at", Name),
        column("events", LargeBinary),
        Index("staff_play_by_time", "last_at"),
        Index("staff_play_by_actor", "actor", "last_at"),
        sqlite_with_rowid=False,
    )
