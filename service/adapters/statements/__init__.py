"""Reading a payment provider's statement, and matching it against our transfers."""
