"""The verifier does the luck monitor's work, and a wallet's late answer is a break of its part.

The verifier's version changes, so workers fill the tables of luck again.
"""

from alembic import op
from sqlalchemy import LargeBinary, column, select, table

revision, down_revision = "0020", "0019"


def upgrade() -> None:
    op.drop_table("luck_states")
    op.execute("DELETE FROM cursors WHERE projection = 'luck'")
    breaks = table("breaks", column("id"), column("source"), column("details", LargeBinary))
    of_wallet = select(breaks.c.id, breaks.c.details).where(breaks.c.source == "wallet")
    for break_id, details in op.get_bind().execute(of_wallet).all():
        if b'"kind":"wallet_answered_late"' in details:
            op.execute(breaks.update().where(breaks.c.id == break_id).values(source="verifier"))
