"""Create a store, keep it whole, and bring it back from the copies of its log that are left.

There is one way to recover. `choice` picks the longest proven copy of the log, and `refill` puts it
in the database. If events may be lost, `restore` then starts a new epoch and loads Redis again.
"""
