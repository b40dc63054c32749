"""One player's history: commands, state, decide and evolve. Pure."""
