"""The game's rules, the accounts, the books and their checks. Pure: no I/O, clock or randomness."""
