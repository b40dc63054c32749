"""Calls to the operator's wallet."""
