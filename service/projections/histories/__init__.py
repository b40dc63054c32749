"""The index of each history: its account, hands, rounds and audit trail."""
