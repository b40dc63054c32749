"""Providers' statements: reading them, and matching them with the log."""
