"""The offline check of an export."""
