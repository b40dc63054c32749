"""The ledger in Redis: the reader that posts it, and all that reads it back."""
