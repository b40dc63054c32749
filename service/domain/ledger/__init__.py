"""The books: postings, totals, reconciliation and provider statements. Pure."""
