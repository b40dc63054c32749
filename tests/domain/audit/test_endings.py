"""What the verifier makes of voids by ops, closed accounts and permanent exclusions."""

import pytest
from msgspec.structs import replace

from service.domain.events import player as events
from service.domain.game.tower import Outcome
from service.domain.player import commands
from tests.keyholder import OPERATOR, OPS, RETIRE, KeyHolder

VOID = commands.VoidHand(1, "stuck")
CLOSED, EXCLUDED = events.AccountClosed("asked"), events.PermanentlyExcluded("asked")


@pytest.fixture
def house():
    """Ada has a hand open, and cy has an empty account."""
    house = KeyHolder()
    house.seat("ada")
    house.bet("ada")
    house.do("cy", commands.OpenAccount(), OPERATOR)
    return house


def concerns(report):
    return [(each.kind, each.player, each.count) for each in report.concerns]


def test_honest_use_is_no_fault_and_every_void_by_ops_is_a_concern(house, tmp_path):
    house.do("ada", VOID, OPS)
    house.play("ada")
    house.open_seamless("eve")
    house.do("eve", commands.PlaceBet(house.request("eve").debit, 100))
    house.do("eve", VOID, OPS)
    for who, actor in (("ada", None), ("eve", OPERATOR), ("cy", OPS)):
        house.do(who, events.PermanentlyExcluded("asked"), actor)
    house.do("cy", events.AccountClosed("asked"), OPS)
    house.do("cy", events.TokensRevoked(None), OPERATOR)
    report = house.verify(tmp_path)
    assert report.faults == []
    assert concerns(report) == [("voided_by_ops", "ada", 1), ("voided_by_ops", "eve", 1)]


def test_a_void_that_hides_its_seed_is_a_second_concern_and_is_not_vouched_for(house, tmp_path):
    voided, settled, seed = house.decided("ada", VOID)
    house.record("ada", voided, replace(settled, server_seed=None), seed, actor=OPS)
    report = house.verify(tmp_path)
    assert report.faults == []
    assert concerns(report) == [("voided_by_ops", "ada", 1), ("seed_withheld", "ada", 1)]
    assert ("lost_seeds", 1) in [(each.kind, each.count) for each in report.unvouched]


def test_ops_who_end_only_winning_hands_are_found_out(house, tmp_path):
    house.finish("ada")
    for _ in range(120):
        house.bet("ada")
        hand = house.players["ada"].open_hand
        rows = house.tower("ada", hand.bet.client_seed).rows
        if len(rows) > 3 and rows[2].payout > 15:
            house.do("ada", commands.VoidHand(hand.number, "stuck"), OPS)
        house.finish("ada")
    assert "voids_on_winners" in {each.kind for each in house.verify(tmp_path).concerns}


@pytest.mark.parametrize(
    ("forge", "actor", "kind"),
    [
        (lambda v, s: (v, s), OPERATOR, "wrong_actor"),
        (lambda v, s: (v, s), "player:ada", "wrong_actor"),
        (lambda v, s: (v, s), RETIRE, "wrong_actor"),
        (lambda v, s: (s,), OPS, "illegal_event"),
        (lambda v, s: (v, v, s), OPS, "illegal_event"),
        (lambda v, s: (replace(v, row=3), s), OPS, "illegal_event"),
        (lambda v, s: (replace(v, hand=2), s), OPS, "illegal_event"),
        (lambda v, s: (v, replace(s, outcome=Outcome.CASHED_OUT)), OPS, "illegal_event"),
        (lambda v, s: (v, replace(s, retired_at=1)), OPS, "illegal_event"),
        (lambda v, s: (v, replace(s, payout=s.payout - 1)), OPS, "wrong_payout"),
        (lambda v, s: (v, replace(s, payout=s.payout + 1, server_seed=None)), OPS, "wrong_payout"),
        (lambda v, s: (v, replace(s, server_seed="0" * 64)), OPS, "wrong_seed"),
    ],
)
def test_a_forged_void_is_a_fault(house, tmp_path, forge, actor, kind):
    voided, settled, seed = house.decided("ada", VOID)
    house.record("ada", *forge(voided, settled), seed, actor=actor)
    assert house.verify(tmp_path).faults[0].kind == kind


def test_ops_cannot_void_a_hand_that_was_cashed_out(house, tmp_path):
    cashed_out = events.CashedOut(1, 2)
    house.record("ada", cashed_out, *house.decided("ada", VOID), actor=OPERATOR)
    assert house.verify(tmp_path).faults[0].kind == "illegal_event"


@pytest.mark.parametrize(
    ("who", "written", "kind"),
    [
        ("cy", [(CLOSED, OPERATOR)], "wrong_actor"),
        ("cy", [(CLOSED, "player:cy")], "wrong_actor"),
        ("cy", [(EXCLUDED, "staff:auditor")], "wrong_actor"),
        ("cy", [(EXCLUDED, "player:ada")], "wrong_actor"),
        ("ada", [(CLOSED, OPS)], "illegal_event"),
        ("cy", [(events.Deposited(1, "in", None), OPERATOR), (CLOSED, OPS)], "illegal_event"),
        ("cy", [(CLOSED, OPS), (CLOSED, OPS)], "illegal_event"),
        ("cy", [(CLOSED, OPS), (events.Adjusted(1, "gift", "why"), OPS)], "illegal_event"),
        ("cy", [(CLOSED, OPS), (events.SeedCommitted(1, "c", "k", "s"), RETIRE)], "illegal_event"),
        ("cy", [(EXCLUDED, OPS), (EXCLUDED, OPS)], "illegal_event"),
        ("cy", [(EXCLUDED, OPS), (events.Deposited(1, "in", None), OPERATOR)], "illegal_event"),
        (
            "cy",
            [(EXCLUDED, OPS), (events.SelfExcluded("2027-01-01T00:00:00.000Z", None), OPERATOR)],
            "illegal_event",
        ),
    ],
)
def test_a_forged_closing_or_exclusion_is_a_fault(house, tmp_path, who, written, kind):
    for event, actor in written:
        house.record(who, event, actor=actor)
    faults = house.verify(tmp_path).faults
    assert [(each.kind, each.seq) for each in faults] == [(kind, house.players[who].head.seq)]
