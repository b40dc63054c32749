"""Verification of histories and exports, from the log alone. Pure."""
