"""The house's history: tables, keys and pauses. Pure."""
