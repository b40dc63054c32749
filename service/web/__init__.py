"""The table, the replay and the dashboard: static pages that call the public API."""
