"""Event envelopes, hashes, Merkle proofs and signed notes. Nothing here does I/O."""
