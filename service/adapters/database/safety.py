"""Whether a PostgreSQL server can be trusted with the only copy of an event."""

from sqlalchemy import func, select

from service.adapters.database.connection import Database


def unsafe_settings(database: Database) -> list[str]:
    """The settings that must be on and are not. Each transaction sets synchronous_commit itself."""
    names = ("fsync", "full_page_writes")
    with database.connection(checked=False):
        (values,) = database.read(select(*map(func.current_setting, names)))
    return [name for name, value in zip(names, values, strict=True) if value != "on"]
