"""The use cases, one to a module. Routes, jobs and commands call these."""
