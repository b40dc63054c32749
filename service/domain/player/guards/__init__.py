"""The checks on a player's commands. `decide` runs them first, and the verifier again later.

Old logs are judged by these too, so a guard may never become stricter for events already stored.
"""
