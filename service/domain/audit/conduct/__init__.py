"""Patterns that are lawful event by event, and suspect in sum. Each is a concern."""
