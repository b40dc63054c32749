"""Run Redis, the API and the workers together on this machine."""
