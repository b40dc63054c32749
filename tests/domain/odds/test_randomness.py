import random

import pytest
from msgspec.structs import astuple, replace

from service.domain.events.player import HandSettled, RowDealt
from service.domain.events.records import seal
from service.domain.game.cards import fresh_deck
from service.domain.game.tower import TOWER_CARDS, Outcome, Rules, Terms, build
from service.domain.odds.randomness import CardCounts, Sample, chi_squared_tail, judge, tally
from service.domain.odds.samples import revealed_hands, tally_shuffles
from service.log.envelope import Head, Origin
from tests.domain.given import bet_on
from tests.notation import read_cards

DECK = fresh_deck(8, 4)


def fair_towers(count, seed=1):
    chance = random.Random(seed)
    return [chance.sample(DECK, TOWER_CARDS) for _ in range(count)]


def failed(seen):
    report = judge([Sample("test", 8, 4, seen)])
    names = {check.name for check in report.samples[0].checks if not check.passed}
    assert len(report.samples[0].checks) == 5
    assert report.passed == (not names)
    return names


def test_the_real_shuffle_passes():
    assert failed(tally_shuffles(Terms(Rules.CLASSIC, 8), 0, range(5000))) == set()


def test_a_gate_that_is_never_a_hero_is_caught():
    towers = [cards for cards in fair_towers(3000) if cards[0]]
    assert "rank_by_position" in failed(tally(towers))


def test_cards_left_in_order_are_caught_though_every_position_is_fair():
    towers, chance = fair_towers(3000), random.Random(2)
    for cards in towers:
        start = chance.randrange(TOWER_CARDS - 5)
        cards[start : start + 5] = sorted(cards[start : start + 5], reverse=chance.random() < 0.5)
    assert failed(tally(towers)) == {
        "serial_correlation",
        "runs_of_high_and_low",
        "runs_of_one_rank",
    }


def test_a_hand_that_foretells_the_next_is_caught():
    towers = fair_towers(3000)
    towers[:600] = sorted(towers[:600])
    assert failed(tally(towers)) == {"correlation_between_hands"}


def test_fair_cards_give_evenly_spread_p_values():
    """A wrong mean or variance would push them towards 0 or 1."""
    samples = [Sample("test", 8, 4, tally(fair_towers(375, seed))) for seed in range(40)]
    _, *by_check = zip(*(verdict.checks for verdict in judge(samples).samples), strict=True)
    for checks in by_check:  # the first is left out: its p-value is only an upper bound
        assert sum(check.p_value for check in checks) / 40 == pytest.approx(0.5, abs=0.12)


def test_too_few_towers_are_not_tested_and_take_no_share_of_the_confidence():
    sizes = (0, 374, 375)
    report = judge(Sample("test", 8, 4, tally(fair_towers(size))) for size in sizes)
    assert [(v.fewest_towers, len(v.checks)) for v in report.samples] == [
        (375, 0),
        (375, 0),
        (375, 5),
    ]
    assert report.threshold == pytest.approx(0.01 / 5)


@pytest.mark.parametrize(
    ("damaged", "fields"),
    [
        (0, {"copies": 1}),
        (1, {"dealt": (3,)}),
        (1, {"dealt": (3, 9)}),
        (1, {"dealt": (3, -1)}),
        (2, {"gate_at": 5}),
        (3, {"hand": 7}),
        (3, {"server_seed": None}),
    ],
)
def test_a_damaged_hand_is_left_out_and_the_next_one_counts(damaged, fields):
    terms = Terms(Rules.CLASSIC, 8)
    bet = bet_on(terms, 1, "ada", table="diamond", house_seq=1)
    rows = [RowDealt(*astuple(row), 1) for row in build(terms, 15, read_cards("5/34/362"))]
    whole = [bet, *rows, HandSettled(1, Outcome.CASHED_OUT, 13, "seed")]
    events = whole * 2
    events[damaged] = replace(events[damaged], **fields)
    entries = seal("player:ada", Head(), "2026-03-04T12:00:00.000Z", Origin("a", "b"), events)
    lines = [b"not an event", *(entry.raw for entry in entries)]
    assert list(revealed_hands(lines)) == [(bet, rows, "seed")]


def test_tallies_add_up():
    towers = fair_towers(20)
    parts, whole = CardCounts() + tally(towers[:7]) + tally(towers[7:]), tally(towers)
    assert (parts.towers, parts.places, parts.neighbours) == (20, whole.places, whole.neighbours)


@pytest.mark.parametrize(
    ("statistic", "freedom", "tail"),
    [(0, 7, 1), (14.067, 7, 0.05), (24.322, 7, 0.001), (16.812, 6, 0.01), (1e9, 7, 0)],
)
def test_the_chi_squared_tail_matches_the_published_tables(statistic, freedom, tail):
    assert chi_squared_tail(statistic, freedom) == pytest.approx(tail, rel=0.001)
