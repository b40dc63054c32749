"""The ledger: the projection that posts it, and the queries that read it back."""
