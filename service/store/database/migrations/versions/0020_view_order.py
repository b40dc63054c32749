"""SQLite's views can be read in the order of an index again.

SQLite sorts all of a join's rows unless it knows that the left side has one. A lookup by a whole
primary key tells it so.
"""

from alembic import op
from sqlalchemy import text

revision, down_revision = "0020", "0019"

_ONE_ROW = "(SELECT 1 FROM cursors WHERE shard = 0 AND projection = 'archive')"


def upgrade() -> None:
    if op.get_context().dialect.name == "sqlite":
        ours = "SELECT name, sql FROM sqlite_master WHERE name IN ('hands', 'transfers')"
        for name, definition in op.get_bind().execute(text(ours)).all():
            op.execute(f"DROP VIEW {name}")
            op.execute(definition.replace("(SELECT 1)", _ONE_ROW))
