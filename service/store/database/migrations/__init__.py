"""Bring a database's tables up to date, with Alembic. `versions/` holds the numbered steps."""

from pathlib import Path

from sqlalchemy import column, inspect, select, table

from service.store.database.connection import Database
from service.store.database.identity import WrongDatabase

FOLDER = Path(__file__).parent
REVISIONS = sorted(path.name[:4] for path in FOLDER.glob("versions/[0-9]*.py"))


def revision_of(database: Database) -> str | None:
    """The database's revision, or None if it has no tables of ours yet."""
    with database.connection(checked=False) as connection:
        if not inspect(connection).has_table("alembic_version"):
            return None
        return connection.scalar(
            select(column("version_num")).select_from(table("alembic_version"))
        )


def known_revision(database: Database) -> str | None:
    """The database's revision. One that this version does not have is refused."""
    if (found := revision_of(database)) and found not in REVISIONS:
        raise WrongDatabase(
            f"The database has revision {found}: a later version or another program made it."
        )
    return found


def migrate(database: Database, revision: str = REVISIONS[-1]) -> None:
    """Migrate in one transaction, so a kill leaves the tables as they were and others wait."""
    if known_revision(database) == revision:
        return
    from alembic import command, config  # only here: it takes a fifth of a second to import

    with database.connection(checked=False) as connection, database.transaction(exclusive=True):
        options = config.Config(attributes={"connection": connection})
        options.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
        command.upgrade(options, revision)
