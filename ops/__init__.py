"""The command line, the local launcher, bots, benchmarks and deployment files."""
