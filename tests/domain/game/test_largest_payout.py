from collections import Counter

import pytest

from service.domain.game.cards import fresh_deck
from service.domain.game.largest_payout import best_tower
from service.domain.game.tower import Outcome, Rules, Terms, build, ending


@pytest.mark.parametrize(
    ("rules", "copies", "heroes", "points"),
    [
        # The 36 highest cards, times the longest set that the deck allows.
        (Rules.CLASSIC, 10, 4, 8 * (10 * (7 + 6 + 5) + 6 * 4)),
        (Rules.CLASSIC, 8, 4, 8 * (8 * (7 + 6 + 5 + 4) + 4 * 3)),
        (Rules.CLASSIC, 5, 1, 5 * 5 * 28),
        # A row of Heroes is worth the eight cards that it displaces.
        (Rules.CLASSIC, 6, 8, 8 * (6 * (7 + 6 + 5 + 4) + 4 * 3)),
        # Sevens cannot touch, so they fill the even rows and the Gate.
        (Rules.CLASSIC, 100, 4, 8 * (21 * 7 + 15 * 6)),
        (Rules.TAVERN, 8, 4, 64 * 7 + 49 * 6 + 36 * 5 + 25 * 4 + 16 * 3 + 9 * 4 + 4 * 5),
        (Rules.TAVERN, 100, 0, (64 + 36 + 16 + 4) * 7 + (49 + 25 + 9) * 6),
        (Rules.TAVERN, 1, 29, 28),
    ],
)
def test_the_best_tower_can_be_dealt_and_pays_the_most(rules, copies, heroes, points):
    terms = Terms(rules, copies, heroes)
    cards = best_tower(terms)
    rows = build(terms, 15, cards)
    assert Counter(cards) <= Counter(fresh_deck(copies, heroes))
    assert (ending(rows), rows[-1].points) == (Outcome.JACKPOT, points)
