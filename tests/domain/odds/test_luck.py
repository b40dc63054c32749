from collections import Counter
from functools import partial
from math import exp, perm
from operator import sub

import pytest

from service.domain.game.cards import fresh_deck
from service.domain.game.shuffle import shuffle
from service.domain.game.tower import Rules, Terms, build, next_row
from service.domain.odds.alarms import AlarmKind
from service.domain.odds.luck import Luck, observe
from service.domain.odds.next_row import next_row_odds
from service.domain.odds.scores import GAMBLERS, TESTS, UNIT, score_hand, sums_of
from tests.domain.odds.bots import STRATEGIES, dodger, ground, honest, seed_picker, server_seed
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
        (14, "sets"): "In 13 hands 13 sets were dealt; fair cards average 1.5.",
        (20, "cards"): "In 19 hands the rows were dealt 532 points; fair cards average 161.5.",
    }


@pytest.mark.parametrize("rules", Rules)
@pytest.mark.parametrize("start", ["1/36", "1/55", "1/HH"])
def test_every_score_averages_its_mean_so_every_bet_is_fair(rules, start):
    terms, cards = Terms(rules, 8), read_cards(start)
    above = build(terms, 15, cards)
    unseen = Counter(fresh_deck(8, 4)) - Counter(cards[1:])
    excess, gains = Counter(), Counter()
    for (gate, *dealt), ways in draws(unseen, 4):
        row = next_row(terms, 15, above, (gate, *cards[1:], *dealt))
        before, after = score_hand(terms, above), score_hand(terms, [*above, row])
        share, scores = ways / perm(unseen.total(), 4), tuple(map(sub, after, before))
        excess.update({test: sub(*sums_of(scores, test)) * share for test in TESTS})
        gains.update({at: exp(scores[at] * UNIT) * share for at in range(len(GAMBLERS))})
    assert excess == pytest.approx(dict.fromkeys(TESTS, 0), abs=1e-7)
    assert gains == pytest.approx(dict.fromkeys(range(len(GAMBLERS)), 1), abs=1e-7)


def test_the_cached_chance_of_a_fall_is_the_exact_one_at_every_depth():
    for number in range(40):
        rows = honest(RUBY, server_seed("ada", number), number, STRATEGIES["to row 8"])
        odds = [next_row_odds(RUBY, rows[:seen]) for seen in range(1, len(rows))]
        _, falls = sums_of(score_hand(RUBY, rows), AlarmKind.UNLUCKY_FALLS)
        assert falls == pytest.approx(sum(each.falls / each.deals for each in odds), abs=1e-7)


@pytest.mark.parametrize(
    ("wanted", "kind", "within"),
    [
        (lambda rows: rows[1].fell, AlarmKind.UNLUCKY_FALLS, 20),
        (lambda rows: rows[0].offer < 6, AlarmKind.UNLUCKY_CARDS, 100),
        (lambda rows: rows[1].multiplier == 1, AlarmKind.UNLUCKY_SETS, 200),
    ],
)
def test_seeds_ground_against_a_player_are_flagged(wanted, kind, within):
    assert kind in watch(partial(ground, wanted=wanted), RUBY, "ada", within)[1]
