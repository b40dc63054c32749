"""The log and the house in Redis, the database and files."""
