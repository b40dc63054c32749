from collections import Counter
from functools import partial
from math import perm

import pytest

from service.domain.game.cards import fresh_deck
from service.domain.game.shuffle import shuffle
from service.domain.game.tower import Rules, Terms, build, next_row
from service.domain.odds.alarms import AlarmKind
from service.domain.odds.luck import Luck, observe, score_rows
from tests.domain.odds.bots import STRATEGIES, dodger, honest, seed_picker, server_seed
from tests.domain.odds.exact import draws
from tests.notation import read_cards

RUBY = Terms(Rules.CLASSIC, 10)
TAVERN = Terms(Rules.TAVERN, 8)


def watch(bot, terms, player, hands, luck=None):
    """The player's luck after so many more hands, and the first hand that set off each test."""
    luck, first = luck or Luck(), {}
    for hand in range(1, hands + 1):
        number = luck.hands + 1
        luck, alarms = observe(luck, terms, bot(terms, server_seed(player, number), number))
        first = dict.fromkeys(alarms, hand) | first
    return luck, first


@pytest.mark.parametrize("terms", [RUBY, TAVERN])
@pytest.mark.parametrize("player", ["ada", "bob", "eve"])
def test_cashing_out_before_every_fall_is_flagged_within_100_hands(terms, player):
    assert watch(dodger, terms, player, 100)[1].keys() == {AlarmKind.FALLS}


@pytest.mark.parametrize("terms", [RUBY, TAVERN])
def test_picking_two_sevens_and_never_dealing_is_flagged_within_100_hands(terms):
    assert watch(seed_picker, terms, "eve", 30)[1].keys() == {AlarmKind.CARDS, AlarmKind.SETS}


def test_picking_high_cards_that_are_no_set_is_flagged():
    _, first = watch(partial(seed_picker, row_2=(7, 6)), RUBY, "eve", 100)
    assert first.keys() == {AlarmKind.CARDS}


def test_picking_the_better_of_two_seeds_is_flagged_in_the_end():
    def choosy(terms, seed, number):
        towers = (build(terms, 15, shuffle(terms, seed, pick, number, 3)) for pick in "ab")
        return max(towers, key=lambda rows: rows[0].points)

    assert AlarmKind.CARDS in watch(choosy, RUBY, "eve", 400)[1]


def test_a_long_honest_past_hides_nothing():
    luck, first = watch(partial(honest, deals=STRATEGIES["to row 4"]), RUBY, "eve", 3000)
    assert first == {}
    assert watch(dodger, RUBY, "eve", 100, luck)[1].keys() == {AlarmKind.FALLS}


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_honest_play_raises_no_alarm(strategy):
    assert watch(partial(honest, deals=STRATEGIES[strategy]), RUBY, strategy, 300)[1] == {}


def test_an_alarm_gives_its_evidence_and_the_test_starts_afresh():
    luck, rows, raised = Luck(), build(RUBY, 15, read_cards("1/77")), {}
    for hand in range(1, 26):
        luck, alarms = observe(luck, RUBY, rows)
        raised |= {(hand, kind): evidence for kind, evidence in alarms.items()}
    assert raised == {
        (14, AlarmKind.SETS): "In 14 hands 14 sets were dealt; fair cards average 1.7.",
        (
            20,
            AlarmKind.CARDS,
        ): "In 20 hands the rows were dealt 560 points; fair cards average 170.0.",
    }


@pytest.mark.parametrize("rules", Rules)
@pytest.mark.parametrize("start", ["1/36", "1/55", "1/HH"])
def test_every_score_averages_exactly_its_mean(rules, start):
    terms, cards = Terms(rules, 8), read_cards(start)
    above = build(terms, 15, cards)
    unseen = Counter(fresh_deck(8, 4)) - Counter(cards[1:])
    excess = Counter()
    for (gate, *dealt), ways in draws(unseen, 4):
        row = next_row(terms, 15, above, (gate, *cards[1:], *dealt))
        for kind, (*_, (score, mean)) in score_rows(terms, [*above, row]).items():
            excess[kind] += (score - mean) * ways / perm(unseen.total(), 4)
    assert excess == pytest.approx({"falls": 0, "cards": 0, "sets": 0}, abs=1e-9)
