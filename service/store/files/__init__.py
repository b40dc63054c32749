"""Files: secrets, checkpoints, exports, table files and CSV reports."""
