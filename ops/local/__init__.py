"""What runs on this machine: the data folder's Redis, child processes, and their supervision."""
