"""Par sheets, exact odds, luck tests and randomness tests. Pure.

Only `service.domain.odds.par` needs the optional extra `odds`; the rest is plain Python.
"""
