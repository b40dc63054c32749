"""What the verifier keeps to find reuse, times out of order, and concerns."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Index, LargeBinary, SmallInteger, Text

from service.store.database.schema import Name, column, key, only_where

revision, down_revision = "0009", "0008"


def upgrade() -> None:
    op.create_table(
        "verifier_shards",
        key("shard", SmallInteger),
        key("name", Name),
        column("state", LargeBinary),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "uses",
        key("shard", SmallInteger),
        key("position", BigInteger),
        key("digest", BigInteger),
        column("compared", Boolean),
        Index("uses_by_digest", "digest"),
        Index("uses_to_compare", "shard", "position", **only_where("NOT compared")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "incidents",
        key("shard", SmallInteger),
        key("topic", Name),
        column("kind", Text),
        column("player", Name),
        column("weight", BigInteger),
        column("state", LargeBinary),
        Index("incidents_by_weight", "kind", "weight"),
        Index("incidents_by_player", "player"),
        sqlite_with_rowid=False,
    )
