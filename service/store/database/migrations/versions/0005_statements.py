"""What is kept of providers' statements."""

from alembic import op
from sqlalchemy import Date, LargeBinary

from service.store.database.schema import Name, column, key

revision, down_revision = "0005", "0004"


def upgrade() -> None:
    op.create_table("comparisons", key("place", Name), column("details", LargeBinary))
    op.create_table("statement_breaks", key("id", Name), column("details", LargeBinary))
    op.create_table(
        "statement_matches",
        key("day", Date),
        key("player", Name),
        key("reference", Name),
        key("first_day", Date),
        column("last_day", Date),
        sqlite_with_rowid=False,
    )
    op.create_table("statement_layouts", key("provider", Name), column("details", LargeBinary))
