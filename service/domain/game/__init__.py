"""Cards, rule sets, the tower and the shuffle. Pure."""
