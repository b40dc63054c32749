"""The wallet's answers that came after ops had settled by other means."""

from alembic import op
from sqlalchemy import BigInteger, LargeBinary, SmallInteger

from service.store.database.schema import column, key

revision, down_revision = "0007", "0006"


def upgrade() -> None:
    op.create_table(
        "late_wallet_answers",
        key("shard", SmallInteger),
        key("position", BigInteger),
        column("event", LargeBinary),
        sqlite_with_rowid=False,
    )
