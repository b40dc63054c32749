"""The operator's wallet: its client, seamless bets, and the delivery of what it is owed."""
