"""Cards and their notation. A card is its rank, 1 to 7; a Hero is 0 and is worth nothing."""

from collections.abc import Iterable
from functools import lru_cache

HERO = 0
RANKS = range(1, 8)

Cards = tuple[int, ...]


def fresh_deck(copies: int, heroes: int) -> list[int]:
    """A deck in the order that the shuffle starts from: the 1s, on to the 7s, then the Heroes."""
    return list(_ordered(copies, heroes))


@lru_cache
def _ordered(copies: int, heroes: int) -> Cards:
    return (*(rank for rank in RANKS for _ in range(copies)), *[HERO] * heroes)


def write_cards(cards: Iterable[int]) -> str:
    return "".join("H" if card == HERO else str(card) for card in cards)
