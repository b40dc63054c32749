"""Reading a payment provider's statement, however it was saved, as a list of transfers."""
