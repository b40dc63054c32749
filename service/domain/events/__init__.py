"""Every event that the log can hold, and how a stored line is read back as one."""
