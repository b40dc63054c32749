"""Cards, rule sets, the tower and the shuffle. Nothing here does I/O."""
