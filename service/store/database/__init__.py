"""The database, SQLite or PostgreSQL: the archive of every event, and the read models."""
