"""What ops and auditors read: totals, breaks, hands, rounds and the audit trail."""
