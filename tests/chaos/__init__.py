"""A seeded fault harness: clients play through faults, then their records are held to the log."""
