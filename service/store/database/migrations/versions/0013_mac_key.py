"""Which key the tags in Redis are made with. It is empty until the store has been tagged."""

from alembic import op
from sqlalchemy import Column, Text

revision, down_revision = "0013", "0012"


def upgrade() -> None:
    with op.batch_alter_table("identity") as identity:
        identity.drop_column("upgraded")
        identity.add_column(Column("mac_key", Text, nullable=False, server_default=""))
