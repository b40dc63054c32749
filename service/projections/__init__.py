"""What workers derive from the log, and the runner that feeds the log to them."""
