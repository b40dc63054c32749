"""The index by time holds all that a statement is compared with, so a period is read in one run."""

from alembic import op

revision, down_revision = "0019", "0018"


def upgrade() -> None:
    columns = ["at", "position", "type", "provider", "actor", "reference", "amount"]
    op.drop_index("player_transfers_by_time", "player_transfers")
    op.create_index("player_transfers_by_time", "player_transfers", columns)
