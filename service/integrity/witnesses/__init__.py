"""Outside witnesses: the policy file that names them, and the calls to them."""
