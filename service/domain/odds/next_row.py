"""The exact odds of the next row, from the cards that the player has seen and nothing else.

Rows with no burned card are counted by inclusion and exclusion: over every way of forcing some
cards to burn, count the rows that fill the other places freely, with alternating signs.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import perm, prod
from operator import getitem, mul
from typing import NamedTuple

from msgspec import Struct

from service.domain.game.cards import HERO, RANKS, Cards
from service.domain.game.tower import LAST_ROW, Row, Terms, spent_gate

_Shape = tuple[int | None, ...]
"""A row with its ranks numbered as they first appear, and None for a Hero."""


class _Forcings(NamedTuple):
    """The ways to force one number of cards to burn. The three sequences run side by side."""

    cards: list[bytes]  # how many of each rank are forced
    ways: list[int]  # in how many ways they can be placed, with the sign
    overlap: list[int]  # `ways`, times the places at which each forced card would burn


class NextRow(Struct, frozen=True):
    """Of `deals` equally likely deals: how many stand unaided, are saved by the Gate, and fall."""

    deals: int
    stands: int
    spends_gate: int
    falls: int


def unseen_cards(terms: Terms, rows: Sequence[Row]) -> list[int]:
    """How many of each card are face down. An unspent Gate is as unknown as the rest."""
    unseen = [terms.heroes] + [terms.copies] * len(RANKS)
    for row in rows:
        for card in row.dealt:
            unseen[card] -= 1
        if row.gate_at is not None:
            unseen[row.cards[row.gate_at]] -= 1
    return unseen


def next_row_odds(terms: Terms, rows: Sequence[Row]) -> NextRow:
    return odds_under(rows[-1].cards, unseen_cards(terms, rows), spent_gate(rows) is None)


def odds_under(above: Cards, unseen: Sequence[int], has_gate: bool) -> NextRow:
    width, cards, heroes = len(above) + 1, sum(unseen), unseen[HERO]
    unburned, mended = _rows_of_number_cards(above, unseen)
    burned = perm(cards - heroes, width) - unburned
    rows = perm(cards, width)
    if not has_gate:
        return NextRow(rows, rows - burned, 0, burned)
    gates = cards - width
    saved = burned * heroes + mended
    return NextRow(rows * gates, (rows - burned) * gates, saved, burned * gates - saved)


def _rows_of_number_cards(above: Cards, unseen: Sequence[int]) -> tuple[int, int]:
    """Count two kinds of row with no Hero: unburned ones, and ones that a number card mends.

    A mended row is an unburned one, plus the card that the Gate pushed out of a place where it
    burned.
    """
    ranks = list(dict.fromkeys(card for card in above if card != HERO))
    places, forcings = _expand(tuple(None if card == HERO else ranks.index(card) for card in above))
    held = [unseen[rank] for rank in ranks]
    draws = list(map(_ordered_draws, held))
    burners = sum(map(mul, places, held))
    numbers, width = sum(unseen) - unseen[HERO], len(above) + 1
    unburned = mended = 0
    for forced, forcing in enumerate(forcings[: numbers + 1]):
        picks = [prod(map(getitem, draws, cards)) for cards in forcing.cards]
        rows = sum(map(mul, picks, forcing.ways))
        unburned += rows * perm(numbers - forced, width - forced)
        if numbers > width:
            pushed_out = rows * burners - sum(map(mul, picks, forcing.overlap))
            mended += pushed_out * perm(numbers - forced - 1, width - forced)
    return unburned, mended


@lru_cache(maxsize=1024)
def _expand(above: _Shape) -> tuple[list[int], list[_Forcings]]:
    """The number of places at which each rank would burn, and the forcings of 0, 1, 2... cards."""
    places = [0] * len(set(above) - {None})
    terms = Counter({bytes(len(places)): 1})
    for left, right in pairwise((None, *above, None)):
        before = list(terms.items())
        for rank in {rank for rank in (left, right) if rank is not None}:
            places[rank] += 1
            for cards, ways in before:
                terms[cards[:rank] + bytes([cards[rank] + 1]) + cards[rank + 1 :]] -= ways
    forcings = [_Forcings([], [], []) for _ in range(len(above) + 2)]
    for cards, ways in terms.items():
        forcing = forcings[sum(cards)]
        forcing.cards.append(cards)
        forcing.ways.append(ways)
        forcing.overlap.append(ways * sum(map(mul, places, cards)))
    return places, forcings


@lru_cache
def _ordered_draws(held: int) -> tuple[int, ...]:
    return tuple(perm(held, drawn) for drawn in range(LAST_ROW + 1))
