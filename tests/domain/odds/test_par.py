import random
from collections import Counter

import numpy as np
import pytest

from service.domain.game import tower
from service.domain.game.cards import fresh_deck
from service.domain.game.tower import TOWER_CARDS, Rules, Terms, build, spent_gate
from service.domain.odds.par import kernel
from service.domain.odds.par.bracket import bracket, learn
from service.domain.odds.par.rule import blank_rule
from service.domain.odds.par.simulator import Simulator
from tests.domain.odds.exact import best_points
from tests.notation import read_cards

pytestmark = [pytest.mark.xdist_group("numba"), pytest.mark.usefixtures("cached_machine_code")]

SMALL_DECK = [0] * 2 + [2] * 6 + [3] * 5 + [7] * 5
RARE_TOWERS = [
    "6/11/345/1177/22266/333444/2222777/55555551",
    "6/77/HHH/1111/22222/333333/4444444/55555555",
    "H/11/345/1177/22266/333444/2222777/55555557",
    "2/17/122/HHHH/33333/444444/5555555/66666666",
]


def kernel_rows(game, cards):
    hand, deck = kernel.new_hand(game), np.array(cards, np.int8)
    while not kernel.is_over(game, hand):
        hand = kernel.deal(game, hand, deck)
        unseen = Counter(dict(enumerate(hand.unseen.to_bytes(8, "little"))))
        standing = tuple(hand.cards.to_bytes(hand.row, "little"))
        yield standing, hand.points, hand.fell, hand.gate_spent, unseen


def engine_rows(terms, cards):
    rows = build(terms, terms.par, cards)
    for dealt, row in enumerate(rows, 1):
        gate_spent = spent_gate(rows[:dealt]) is not None
        seen = cards[0 if gate_spent else 1 : tower.cards_through(row.row)]
        unseen = Counter(fresh_deck(terms.copies, terms.heroes)) - Counter(seen)
        yield row.cards, row.points, row.fell, gate_spent, unseen


@pytest.mark.parametrize("rules", Rules)
@pytest.mark.parametrize(("copies", "heroes"), [(8, 4), (100, 100), (4, 8), (6, 0)])
def test_the_kernel_scores_hand_for_hand_as_the_engine_does(rules, copies, heroes):
    terms, chance = Terms(rules, copies, heroes), random.Random(copies)
    game, deck = kernel.game_of(rules, kernel.deck_of(terms)), fresh_deck(copies, heroes)
    towers = [tuple(chance.sample(deck, TOWER_CARDS)) for _ in range(400)]
    for cards in towers + (list(map(read_cards, RARE_TOWERS)) if copies == 100 else []):
        assert list(kernel_rows(game, cards)) == list(engine_rows(terms, cards))


@pytest.fixture(scope="module", params=Rules)
def small_game(request):
    """A tower of four rows from a deck of 18, and its exact solution."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tower, "LAST_ROW", 4)
        exact = best_points(Terms(request.param, 0), SMALL_DECK)
    deck = np.array(SMALL_DECK, np.int8)
    return Simulator(kernel.game_of(request.param, deck, 4), deck, seed=0, effort=0.05), exact


def test_the_bracket_closes_on_the_exact_solution(small_game):
    simulator, exact = small_game
    found = bracket(simulator, learn(simulator, last_row=4), margin=1)
    assert exact * 0.99 < found.low < exact < found.high < exact * 1.01


def test_the_high_end_holds_even_for_a_rule_that_knows_nothing(small_game):
    simulator, exact = small_game
    found = bracket(simulator, blank_rule(), margin=1)
    assert found.low < exact * 0.9
    assert found.high > exact
