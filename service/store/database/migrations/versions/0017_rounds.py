"""A round's row holds the round itself, in place of its events' positions.

The table is derived. Its projection's version changes, so workers fill it again.
"""

from alembic import op
from sqlalchemy import Column, LargeBinary

from service.store.database.schema import Name

revision, down_revision = "0017", "0016"


def upgrade() -> None:
    op.execute("DELETE FROM wallet_rounds")
    with op.batch_alter_table("wallet_rounds", table_kwargs={"sqlite_with_rowid": False}) as rounds:
        rounds.drop_column("result")
        rounds.drop_column("delivery")
        rounds.add_column(Column("changed_at", Name, nullable=False))
        rounds.add_column(Column("round", LargeBinary, nullable=False))
