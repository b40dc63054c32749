"""An operator's wallet with faults to switch on, for tests, the fault harness and benchmarks."""
