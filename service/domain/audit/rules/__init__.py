"""The rules that a log must keep. Breaking one is a fault."""
