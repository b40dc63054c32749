import pytest

from service.domain.game.tower import Outcome, Row, Rules, Terms, build, ending
from tests.notation import read_cards

JACKPOT = "6/11/345/1177/22266/333444/2222777/55555551"
TOP = "6/12/145/1177/22266/333444/2222777/55555551"


def play(cards, rules=Rules.CLASSIC, stake=15):
    return build(Terms(rules, 8), stake, read_cards(cards))


def score(rows):
    """Each row's points: X is Misfortune, and g marks the row that spent the Gate."""
    return " ".join(
        ("X" if row.fell else str(row.points)) + ("" if row.gate_at is None else "g")
        for row in rows
    )


@pytest.mark.parametrize(
    ("cards", "classic", "tavern"),
    [
        ("2/36", "9", "9"),
        ("3/34/567", "7 18", "7 18"),
        ("1/12/444", "3 36", "3 36"),
        ("7/33/444/5656", "12 36 66", "12 36 22"),
        ("5/34/362/5147", "7 13g X", "7 13g X"),
        ("3/34/362", "7 Xg", "7 Xg"),
        ("5/34/342", "7 Xg", "7 Xg"),
        ("H/34/342", "7 6g", "7 2g"),
        ("5/34/3H2/3456", "7 5 20g", "7 2 20g"),
        ("2/17/122", "8 18g", "8 18g"),
        ("5/34/333", "7 Xg", "7 Xg"),
        ("5/HH/123", "0 12", "0 6"),
        ("5/12/4H4", "3 8", "3 8"),
        (JACKPOT, "4 24 32 36 42 58 280", "4 12 16 18 21 29 136"),
        (TOP, "3 15g 16 18 21 29 36", "3 15g 16 18 21 29 36"),
    ],
)
def test_worked_hands(cards, classic, tavern):
    assert score(play(cards, Rules.CLASSIC)) == classic
    assert score(play(cards, Rules.TAVERN)) == tavern


@pytest.mark.parametrize(
    ("cards", "outcome"),
    [
        ("2/36", None),
        ("5/HH", None),
        ("3/34/362/1111", Outcome.MISFORTUNE),
        (JACKPOT, Outcome.JACKPOT),
        (TOP, Outcome.TOP),
        ("6/11/345/1177/22266/333444/2222777/25555551", Outcome.TOP),
    ],
)
def test_how_a_tower_ends(cards, outcome):
    assert ending(play(cards)) is outcome


def test_the_gate_takes_the_leftmost_burned_card_and_the_rest_still_burn():
    assert play("H/34/342")[-1] == Row(3, (3, 4, 2), (0, 4, 2), 0, (1,), 6, 1, 6, 6)


def test_a_card_between_two_of_its_rank_burns_once():
    assert play("5/33/H33")[-1].burned == (1, 2)


@pytest.mark.parametrize(("stake", "payout"), [(15, 19), (45, 57), (100, 126)])
def test_a_payout_is_points_times_stake_over_par_rounded_down(stake, payout):
    assert play("1/12/577", stake=stake)[-1].payout == payout
