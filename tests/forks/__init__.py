"""Real processes that start quickly, as forks of a server that has imported what they need.

Imports are nine tenths of a short command's cost. A fork has its own pid, session, environment and
files, so tests can signal it like any other process. A test of how Python itself starts, as under
libfaketime, needs `Process` instead. The first `up` of tests/e2e/test_up.py is no fork.
"""
