"""The workers' comparison of the books with the log, its breaks, and closed days."""
