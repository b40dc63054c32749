"""Test an operator's wallet against the contract, with the calls that the game itself makes."""
