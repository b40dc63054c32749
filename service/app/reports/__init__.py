"""Reconciliation, breaks, statements and the closing of days."""
