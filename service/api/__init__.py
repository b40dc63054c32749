"""The HTTP API: its routes, and the steps that every request goes through."""
