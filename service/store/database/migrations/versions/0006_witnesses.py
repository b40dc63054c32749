"""The witnesses' cosignatures, and how each witness is doing."""

from alembic import op
from sqlalchemy import BigInteger, Integer, LargeBinary, SmallInteger, Text

from service.store.database.schema import Name, column, key

revision, down_revision = "0006", "0005"


def upgrade() -> None:
    op.create_table(
        "cosignatures",
        key("shard", SmallInteger),
        key("epoch", Integer),
        key("size", BigInteger),
        key("witness", Name),
        column("checkpoint", Text),
        column("line", Text),
    )
    op.create_table("witnesses", key("key", Name), column("status", LargeBinary))
