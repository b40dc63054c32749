"""What differs between SQLite and PostgreSQL in connecting to them."""
