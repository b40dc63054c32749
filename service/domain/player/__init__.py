"""One player's history: commands, state, `decide` and `evolve`. Nothing here does I/O."""
