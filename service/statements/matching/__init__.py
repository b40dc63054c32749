"""Comparing a statement with the transfers, or the calls to a wallet, in our log."""
