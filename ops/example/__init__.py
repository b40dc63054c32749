"""A small operator's platform: a lobby and a seamless wallet, to read and to copy from.

Only `__main__`, which starts it beside the game, imports any of the game's code.
"""
