"""What players owe after chargebacks."""

from alembic import op
from sqlalchemy import Column

from service.store.database.schema import Whole

revision, down_revision = "0016", "0015"


def upgrade() -> None:
    for table in ("quarter_totals", "day_totals"):
        op.add_column(table, Column("debts", Whole, nullable=False, server_default="0"))
