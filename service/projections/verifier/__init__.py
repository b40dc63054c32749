"""The live verifier, and what it keeps between batches."""
