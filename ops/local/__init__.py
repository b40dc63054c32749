"""What runs on this machine: the web server, the data folder's Redis, and their supervision."""
