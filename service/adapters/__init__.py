"""Named operations on Redis, the database, files and other servers. They decide nothing."""
