"""The HTTP server that `serve` runs: Granian, and the bridge from its event loop to Flask."""
