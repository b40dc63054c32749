"""How a command reaches the Redis server that holds its key."""
