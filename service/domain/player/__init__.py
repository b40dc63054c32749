"""One player's history: commands, events, state, decide and evolve. Pure."""
