"""RQ jobs and their schedule."""
