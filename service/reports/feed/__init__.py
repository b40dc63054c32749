"""The feed: every settled hand, transfer and change of standing, each exactly once."""
