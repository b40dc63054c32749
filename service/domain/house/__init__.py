"""The house's history: tables, brands, keys and pauses. Nothing here does I/O."""
