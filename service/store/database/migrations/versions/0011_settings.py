"""The settings that all processes share."""

from alembic import op
from sqlalchemy import LargeBinary, SmallInteger

from service.store.database.schema import column, key

revision, down_revision = "0011", "0010"


def upgrade() -> None:
    op.create_table("settings", key("id", SmallInteger), column("record", LargeBinary))
