"""What the verifier and the luck monitor keep."""

from alembic import op
from sqlalchemy import BigInteger, Index, LargeBinary, SmallInteger, Text

from service.store.database.schema import Name, Whole, column, key

revision, down_revision = "0004", "0003"


def upgrade() -> None:
    op.create_table(
        "verifier_states",
        key("shard", SmallInteger),
        key("name", Name),
        column("state", LargeBinary),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "findings",
        key("shard", SmallInteger),
        key("position", BigInteger),
        key("digest", Name),
        column("kind", Text),
        column("player", Name, null=True),
        column("hand", Whole, null=True),
        column("fault", LargeBinary),
        Index("findings_by_hand", "shard", "player", "hand"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "luck_states",
        key("shard", SmallInteger),
        key("name", Name),
        column("state", LargeBinary),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "table_volumes",
        key("shard", SmallInteger),
        key("day", Name),
        key("table_id", Name),
        column("hands", Whole),
        column("stakes", Whole),
        column("payouts", Whole),
        column("squared_stakes", Whole),
        column("squared_payouts", Whole),
        column("products", Whole),
        column("largest_stake", Whole),
        column("latest", Name),
        Index("table_volumes_by_day", "day"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "luck_alarms",
        key("shard", SmallInteger),
        key("day", Name),
        key("player", Name),
        key("kind", Text),
        column("alarm", LargeBinary),
        Index("luck_alarms_by_day", "day"),
        sqlite_with_rowid=False,
    )
