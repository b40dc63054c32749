"""Whether a PostgreSQL server can be trusted with the only copy of an event."""

from sqlalchemy import text

from service.store.database.connection import Database
from service.store.redis.safety import SafetyIssue, danger

# Each transaction sets `synchronous_commit` itself.
_TURNED_OFF = text("""
    SELECT name FROM unnest(ARRAY['fsync', 'full_page_writes']) AS name
    WHERE current_setting(name) <> 'on'
""")
# A subscriber to one database's changes, and a backup, can never take the primary's place.
_ASYNCHRONOUS = text("""
    SELECT sender.application_name FROM pg_stat_replication AS sender
    JOIN pg_stat_activity AS session USING (pid)
    WHERE current_setting('synchronous_standby_names') = '' AND session.datid IS NULL
      AND sender.application_name NOT IN ('pg_basebackup', 'pg_receivewal')
""")


def database_dangers(database: Database) -> list[SafetyIssue]:
    """The ways in which PostgreSQL could lose a commit. We set SQLite's options ourselves."""
    if database.file:
        return []
    with database.connection(checked=False):
        turned_off, standbys = database.read(_TURNED_OFF), database.read(_ASYNCHRONOUS)
    crash = "PostgreSQL has `{} = off`: a crash can lose events that have left Redis. Turn it on."
    failover = (
        "PostgreSQL's standby `{}` is asynchronous: a failover to it can lose events that have"
        " left Redis. Name it in `synchronous_standby_names`."
    )
    return [
        *(danger("database", crash.format(*row)) for row in turned_off),
        *(danger("standby", failover.format(*row)) for row in standbys),
    ]
