"""The game server: a pure core, its store in Redis, and its HTTP face."""
