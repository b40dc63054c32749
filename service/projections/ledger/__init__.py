"""The ledger: each player's book, and the totals over time."""
