"""The events, their checkpoints, and what ties the database to its store."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Integer, LargeBinary, SmallInteger, Text

from service.store.database.schema import column, key

revision, down_revision = "0001", None


def upgrade() -> None:
    op.create_table(
        "identity",
        key("id", Text),
        column("store", Text),
        column("epoch", Integer),
        column("upgraded", Boolean),
        column("versions", Text),
    )
    op.create_table(
        "cursors",
        key("shard", SmallInteger),
        key("projection", Text),
        column("position", BigInteger),
        column("build", Text),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "event_blocks",
        key("shard", SmallInteger),
        key("block", BigInteger),
        column("events", LargeBinary),
    )
    op.create_table(
        "displaced_events",
        key("shard", SmallInteger),
        key("epoch", Integer),
        key("position", BigInteger),
        column("event", LargeBinary),
    )
    op.create_table(
        "checkpoints",
        key("epoch", Integer),
        column("tag", Text),
        column("notes", LargeBinary),
    )
    op.create_table(
        "missing_events",
        key("shard", SmallInteger),
        key("position", BigInteger),
        key("command", Text),
        column("epoch", Integer),
        sqlite_with_rowid=False,
    )
