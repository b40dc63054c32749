import random
from collections import Counter
from fractions import Fraction
from math import perm

import pytest

from service.domain.game.cards import fresh_deck
from service.domain.game.tower import Rules, Terms, build, cards_through, next_row, spent_gate
from service.domain.odds.next_row import next_row_odds, unseen_cards
from tests.domain.odds.exact import draws
from tests.notation import read_cards


def chances(odds):
    ways = {"stands": odds.stands, "spends_gate": odds.spends_gate, "falls": odds.falls}
    return {fate: Fraction(count, odds.deals) for fate, count in ways.items() if count}


def enumerated(terms, cards):
    """Deal every possible next row through the engine, and every Gate where it is turned."""
    rows = build(terms, 15, cards)
    unseen = Counter(fresh_deck(terms.copies, terms.heroes))
    unseen.subtract(cards[1:] if spent_gate(rows) is None else cards)
    width = rows[-1].row + 1
    fates = Counter()
    for dealt, ways in draws(unseen, width):
        row = next_row(terms, 15, rows, cards + dealt)
        if row.gate_at is None:
            fates["falls" if row.fell else "stands"] += ways * (unseen.total() - width)
            continue
        for gate, held in (unseen - Counter(dealt)).items():
            row = next_row(terms, 15, rows, (gate, *cards[1:], *dealt))
            fates["falls" if row.fell else "spends_gate"] += ways * held
    return {fate: Fraction(ways, perm(unseen.total(), width + 1)) for fate, ways in fates.items()}


@pytest.mark.parametrize(
    ("copies", "heroes", "cards"),
    [
        (10, 4, "2/36"),
        (10, 4, "2/77"),
        (10, 4, "2/H5"),
        (10, 4, "2/HH"),
        (6, 0, "1/12/434"),
        (8, 4, "5/34/362"),
        (8, 4, "H/34/342"),
        (8, 4, "5/34/3H2"),
        (8, 2, "5/34/3H2/H166"),
        # Deep rows can be enumerated when few number cards are left.
        (2, 22, "H/12/H12/3H34/7H5H6"),
        (2, 22, "H/11/223/344H/5H5HH/HH6H7H/H7HHHH6"),
        (2, 22, "6/11/223/344H/5H5HH/HHHHHH/HHH7HHH"),
        (3, 15, "H/11/222/1333/44455/5666HH/HHHH7HH"),
    ],
)
def test_the_odds_equal_an_enumeration_of_every_deal(copies, heroes, cards):
    terms, cards = Terms(Rules.CLASSIC, copies, heroes), read_cards(cards)
    assert chances(next_row_odds(terms, build(terms, 15, cards))) == enumerated(terms, cards)


@pytest.mark.parametrize(
    "cards", ["6/11/345/1177/22266/333444/2121767", "6/12/145/1177/22H66/3H3444"]
)
def test_deep_rows_of_a_full_deck_come_up_as_often_as_the_odds_say(cards):
    terms, cards = Terms(Rules.CLASSIC, 10), read_cards(cards)
    rows, chance, deals = build(terms, 15, cards), random.Random(1), 10_000
    unseen = list(Counter(dict(enumerate(unseen_cards(terms, rows)))).elements())
    fates = Counter()
    for _ in range(deals):
        gate, *dealt = chance.sample(unseen, rows[-1].row + 2)
        row = next_row(terms, 15, rows, (gate, *cards[1:], *dealt))
        fates["falls" if row.fell else "stands" if row.gate_at is None else "spends_gate"] += 1
    seen = {fate: count / deals for fate, count in fates.items()}
    assert seen == pytest.approx(chances(next_row_odds(terms, rows)), abs=0.015)


def test_the_odds_give_away_neither_the_gate_nor_the_cards_to_come():
    terms = Terms(Rules.CLASSIC, 8)
    decks = map(read_cards, ["H/34/567/5555", "5/34/567/1234"])
    first, second = (build(terms, 15, deck[: cards_through(3)]) for deck in decks)
    assert next_row_odds(terms, first) == next_row_odds(terms, second)
    assert unseen_cards(terms, first) == [4, 8, 8, 7, 7, 7, 7, 7]
