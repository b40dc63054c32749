"""Programs that call the HTTP API: a retrying client, a player's seat, and bots."""
