"""Par sheets, exact odds, luck tests and randomness tests. Nothing here does I/O.

Only `service.domain.odds.par` needs the optional extra `odds`; the rest is plain Python.
"""
