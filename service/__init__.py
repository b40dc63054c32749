"""The game server. docs/architecture.md says what each folder holds, and what it may import."""
