"""A saved mapping takes the form of a shipped layout."""

import glob

import msgspec
from alembic import op
from sqlalchemy import LargeBinary, column, select, table

revision, down_revision = "0014", "0013"


def upgrade() -> None:
    layouts = table("statement_layouts", column("provider"), column("details", LargeBinary))
    for provider, details in op.get_bind().execute(select(layouts)).all():
        saved = msgspec.json.decode(details)
        words: dict[str, list[str]] = {}
        for word, meaning in saved["hints"]["words"].items():
            words.setdefault(meaning, []).append(glob.escape(word))
        layout = saved["hints"] | {"provider": provider, "header": saved["names"], "words": words}
        row = layouts.update().where(layouts.c.provider == provider)
        op.get_bind().execute(row.values(details=msgspec.json.encode(layout)))
