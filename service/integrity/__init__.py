"""What proves the log: checkpoints, witnesses, the scrub, exports and `verify`."""
