"""Comparing a payment provider's statement with the transfers in our log."""
