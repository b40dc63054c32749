"""How to tell that PostgreSQL has lost its synchronous standby.

It then answers every query, and keeps each COMMIT waiting for ever, even after its client has gone.
Any user may see that in their own sessions.
"""

COMMITS_STUCK = """
    SELECT FROM pg_stat_activity
    WHERE wait_event = 'SyncRep' AND query_start < clock_timestamp() - interval '2 seconds'
"""
NO_STANDBY = "its commits are waiting for a synchronous standby that does not answer"
