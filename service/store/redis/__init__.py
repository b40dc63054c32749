"""Redis: the log's streams, each player's snapshot, and the connection to the servers."""
