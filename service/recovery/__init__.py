"""Bring a store back from the copies of its log that are left."""
