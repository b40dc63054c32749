"""Records, hashes, Merkle proofs and signed notes. Pure."""
