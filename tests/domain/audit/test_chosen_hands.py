"""A house that ends the hands which would have won is at fault, whatever name it gives."""

from itertools import cycle

import pytest

from ops.audit.verification import verify_export
from service.domain.audit.conduct import observer
from service.domain.audit.conduct.assessment import faults_in
from service.domain.audit.conduct.concerns import ConcernKind
from service.domain.audit.conduct.incidents import Incidents, Topic
from service.domain.audit.conduct.observer import Scrutiny
from service.domain.audit.conduct.trials import Trials, one_trial
from service.domain.audit.conduct.winners import MARKS, weigh
from service.domain.game.shuffle import shuffle
from service.domain.game.tower import build, ending
from service.domain.player import commands
from tests.domain.audit.cheating_house import cashing_out, failing, pays, pays_well
from tests.domain.given import RUBY, bet_on
from tests.domain.odds.bots import server_seed
from tests.e2e.cli.command import run
from tests.keyholder import IDLE, OPERATOR, KeyHolder


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


def verdict(house, folder):
    report = house.verify(folder)
    concerns = {each.kind for each in report.concerns}
    return set(report.fault_counts), concerns, report.is_restorable


@pytest.mark.parametrize(("hands", "picks"), [(300, pays), long(3000, pays_well)])
@pytest.mark.parametrize("actor", [IDLE, OPERATOR, None])
def test_winners_cashed_out_early(tmp_path, hands, actor, picks):
    house = cashing_out(hands, actor, picks)
    assert verdict(house, tmp_path) == ({"improbable"}, {"cash_outs_on_winners"}, True)


@pytest.mark.parametrize(
    ("hands", "losers", "picks"),
    [(240, 0, pays), (240, 3, pays), (60, 25, pays), long(3000, 25, pays_well)],
)
def test_winners_failed_among_losers_of_the_houses_own(tmp_path, hands, losers, picks):
    report = failing(hands, losers, picks).verify(tmp_path)
    assert (report.fault_counts.keys(), report.is_restorable) == ({"improbable"}, True)
    assert "failures_on_winners about failed bets is beyond chance" in report.faults[0].detail


@pytest.mark.parametrize("hands", [240, long(3000)])
def test_hands_picked_by_their_face_up_cards_are_no_evidence(tmp_path, hands):
    house = cashing_out(hands, IDLE, picks=lambda tower: tower.rows[0].payout >= 8)
    assert verdict(house, tmp_path) == (set(), set(), True)


def test_weigh_all_finds_what_the_sample_passes_over(tmp_path, monkeypatch):
    monkeypatch.setattr(observer, "sampled_share", lambda events: 0)
    house = cashing_out(300, None)
    argv = ["verify", house.export(tmp_path), "--log-key", house.credentials["log_key"]]
    exits = [run(*argv, "--processes=1", *more).exit_code for more in ([], ["--weigh-all"])]
    assert exits == [0, 1]


def test_a_check_without_scrutiny_counts_every_hand_and_judges_no_conduct(tmp_path):
    house = cashing_out(300, IDLE)
    export, key = house.export(tmp_path), house.credentials["log_key"]
    usual, plain = verify_export(export, key), verify_export(export, key, scrutiny=Scrutiny.NONE)
    assert usual.concerns
    assert (plain.ok, plain.concerns, plain.hands) == (True, [], usual.hands)


def test_hands_that_fell_are_not_too_many_while_the_others_are_still_open(tmp_path):
    house = KeyHolder()
    for who in map(str, range(200)):
        house.seat(who)
        house.play(who, "default", stop_at=2)
        house.bet(who, "default")
        for row in (3, 4):
            if house.players[who].open_hand:
                house.do(who, commands.Deal(2, row))
    assert verdict(house, tmp_path) == (set(), {"client_seed_reused"}, True)


def test_hits_that_add_up_to_chance_tell_if_the_same_players_have_them():
    def total(players):
        trials, suspicions = Trials(), {}
        for number in range(400):
            player = next(players[number % 4 == 0])
            one, suspicions[player] = one_trial(number % 4 == 0, 1 / 4, suspicions.get(player, 0))
            trials += one
        return trials

    anyone = cycle(range(7))
    spread, picked = total([anyone, anyone]), total([iter(range(10, 400)), cycle(range(10))])
    assert (spread.hits, spread.expected, picked.hits, picked.expected) == (100,) * 4
    assert spread.probability == 1
    assert picked.probability < 1e-20


@pytest.mark.parametrize(("alarms", "faults"), [(2, []), (3, ["ada"])])
def test_one_players_luck_is_a_fault_once_it_allows_for_all_players(alarms, faults):
    conduct = {Topic(ConcernKind.BAD_LUCK, "ada", "unlucky_falls"): Incidents(alarms, "")}
    assert [fault.player for fault in faults_in(conduct)] == faults


@pytest.mark.parametrize("shown", [0, 1, 3])
def test_the_real_tower_meets_each_mark_as_often_as_its_rivals(shown):
    hits, expected = dict.fromkeys(MARKS, 0), dict.fromkeys(MARKS, 0)
    for nonce in range(300):
        bet, seed = bet_on(RUBY.terms, nonce, "x"), server_seed(0, nonce)
        rows = build(bet.terms, 15, shuffle(bet.terms, seed, "x", nonce))[:shown]
        if not rows or (rows[-1].offer > 3 * len(rows[-1].cards) and not ending(rows)):
            for mark, (hit, chance) in weigh(bet, seed, rows, 15).items():
                hits[mark], expected[mark] = hits[mark] + hit, expected[mark] + chance
    assert expected[MARKS[0]] > 80
    assert all(abs(hits[mark] - expected[mark]) <= 3 * expected[mark] ** 0.5 for mark in MARKS)
