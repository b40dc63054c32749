"""Each dealt row's scores, beside their exact means given the cards seen before it was dealt."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import perm
from operator import itemgetter

from service.domain.game.cards import HERO, RANKS, Cards
from service.domain.game.tower import Row, Rules, Terms
from service.domain.odds.next_row import odds_under

Scores = tuple[float, float, float, float, float, float]
"""Whether the row stood; its points as dealt, before any burn; whether it was a set; and the three
opposites: whether it fell, how far its cards are below all 7s, and whether it was no set."""

FELL = 3  # an index into Scores
_HIGHEST = max(RANKS)


def score_rows(terms: Terms, rows: Sequence[Row]) -> list[tuple[Scores, Scores]]:
    """Every row's scores and their means. `verify` comes here for each hand, hence the caches."""
    unseen = [terms.heroes] + [terms.copies] * len(RANKS)
    left, classic = sum(unseen), terms.rules is Rules.CLASSIC
    above: Cards = ()
    scored: list[tuple[Scores, Scores]] = []
    carried, has_gate, falls, at_risk = 1, True, 0.0, 0  # row 2 cannot fall, so it is no test
    for row in rows:
        dealt, width = row.dealt, row.row
        if above:
            shape, held = _shape_of(above)
            falls, at_risk = _chance_of_a_fall(shape, held(unseen), left, has_gate), 1
        points, sets, shortfall = _dealt_means(tuple(unseen), width, carried)
        fell, total = bool(row.burned) and row.fell, sum(dealt)
        is_set = dealt.count(dealt[0]) == width
        worth = total * (width if is_set else carried)
        scores = (at_risk - fell, worth, is_set, fell, _HIGHEST * width - total, not is_set)
        scored.append((scores, (at_risk - falls, points, sets, falls, shortfall, 1 - sets)))

        above, left = row.cards, left - width
        for card in dealt:
            unseen[card] -= 1
        if row.gate_at is not None:
            unseen[above[row.gate_at]] -= 1
            left, has_gate = left - 1, False
        if classic:
            carried = row.multiplier
    return scored


@lru_cache(maxsize=4096)
def _shape_of(above: Cards) -> tuple[Cards, Callable[[list[int]], tuple[int, ...]]]:
    """The row with its ranks renamed 1, 2... as they appear, since the odds do not know one rank
    from another; and a function that picks the unseen Heroes and those ranks, in that order."""
    order = list(dict.fromkeys((HERO, *above)))
    return tuple(map(order.index, above)), itemgetter(HERO, *order)


@lru_cache(maxsize=1 << 14)
def _chance_of_a_fall(shape: Cards, held: tuple[int, ...], left: int, has_gate: bool) -> float:
    unseen = held[1:]  # a lone index would make `itemgetter` give no tuple, so Heroes come twice
    odds = odds_under(shape, (*unseen, left - sum(unseen)), has_gate)
    return odds.falls / odds.deals


@lru_cache(maxsize=1 << 14)
def _dealt_means(unseen: tuple[int, ...], width: int, carried: int) -> tuple[float, float, float]:
    """The next row's mean points as dealt, its chance of being a set, and its mean shortfall."""
    cards, deals = sum(unseen), perm(sum(unseen), width)
    sets = [perm(held, width) for held in unseen]
    rank = sum(card * held for card, held in enumerate(unseen)) / cards
    set_rank = sum(card * ways for card, ways in enumerate(sets)) / deals
    points = width * (carried * rank + (width - carried) * set_rank)
    return points, sum(sets) / deals, width * (_HIGHEST - rank)
