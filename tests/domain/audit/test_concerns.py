"""Conduct that is lawful event by event is a concern only where there is cause."""

from itertools import count

import pytest
from msgspec.structs import replace

from service.domain.events.house import Resumed
from service.domain.events.player import AccountOpened, Deposited
from service.domain.game.tables import BestReturn
from service.domain.house.decide import configured
from service.domain.player import commands
from tests.keyholder import IDLE, OPERATOR, OPS, KeyHolder


@pytest.fixture
def house():
    house = KeyHolder()
    house.seat("ada", "cy")
    return house


def concerns(house, folder):
    report = house.verify(folder)
    assert report.fault_counts.keys() <= {"improbable"}
    return report.concerns


def kinds(house, folder):
    return [(each.kind, each.player, each.count) for each in concerns(house, folder)]


def wins(tower):
    return len(tower.rows) > 2 and tower.rows[2].payout > 15


def test_honest_play_voids_and_failures_give_no_concern(house, tmp_path):
    house.open_seamless("eve")
    for _ in range(40):
        house.wait(hours=1)
        house.play("ada", stop_at=house.chance.randint(2, 8))
        house.bet("cy")
        house.retire()
        for who in house.players:
            house.void(who)
        house.do("eve", commands.FailBet(house.request("eve").debit, "insufficient_funds"))
    report = house.verify(tmp_path)
    assert (report.ok, report.concerns) == (True, [])
    assert 15e-6 < report.false_alarm_chance < 40e-6  # 3 players, a table, and the groups


def test_seeds_ground_so_that_100_hands_fall_at_row_3(house, tmp_path):
    house.play("ada", "mine")
    house.bet("ada", "mine")
    for _ in range(100):
        house.grind("ada", "mine", lambda tower: tower.rows[1].fell)
        house.bet("ada", "mine")
    found = {(each.kind, each.player, each.detail): each for each in concerns(house, tmp_path)}
    (falls,) = (each for each in found.values() if "test unlucky_falls:" in each.detail)
    assert (falls.kind, falls.player, falls.table) == ("bad_luck", "ada", "ruby")
    assert falls.probability < 1e-30
    assert {each.player for each in house.verify(tmp_path).faults} == {None, "ada"}
    assert ("client_seed_reused", "ada", 100) in kinds(house, tmp_path)


def test_grinding_spread_over_many_players_shows_in_their_sum(tmp_path):
    house = KeyHolder()
    for who in map(str, range(10)):
        house.seat(who)
        for _ in range(4):
            house.bet(who, "default")
            house.grind(who, "default", lambda tower: tower.rows[1].fell)
    found = {each for each in kinds(house, tmp_path) if each[0] == "bad_luck"}
    assert (found, house.verify(tmp_path).ok) == ({("bad_luck", None, 30)}, False)


@pytest.mark.parametrize(("players", "of_all"), [("a", []), ("abcde", [("good_luck", None, 5)])])
def test_one_alarm_of_good_luck_is_a_concern_and_many_are_a_fault(tmp_path, players, of_all):
    house = KeyHolder()
    house.seat(*players)
    for who in players * 15:
        seeds = map(str, count(house.chance.getrandbits(40)))
        sevens = next(s for s in seeds if house.tower(who, s).rows[0].cards == (7, 7))
        house.play(who, sevens, stop_at=2)
    lucky = [each for each in kinds(house, tmp_path) if each[0] == "good_luck"]
    assert lucky == of_all + [("good_luck", who, 1) for who in players]
    assert house.verify(tmp_path).fault_count == len(of_all)


def test_client_seeds_taken_in_turn_are_reused(house, tmp_path):
    for client_seed in "abcabc":
        house.play("ada", client_seed)
    assert kinds(house, tmp_path) == [("client_seed_reused", "ada", 3)]


def test_a_key_retired_whenever_the_open_hand_would_win(house, tmp_path):
    for _ in range(100):
        house.bet("cy", client_seed := house.fresh())
        if wins(house.tower("cy", client_seed)):
            house.retire()
            house.void("cy")
        house.finish("cy")
    found = [each for each in concerns(house, tmp_path) if each.kind == "voids_on_winners"]
    voids = found[0].count
    assert f", {voids} would have paid more at row 4; chance averages" in found[0].detail


@pytest.mark.parametrize(("losses", "expected"), [(1, []), (2, [("seed_withheld", None, 2)])])
def test_seed_keys_lost_again_and_again_could_hide_winners(house, tmp_path, losses, expected):
    for _ in range(losses):
        house.bet("cy")
        house.retire(lost=True)
        house.void("cy")
    assert kinds(house, tmp_path) == expected


@pytest.mark.parametrize(("seconds", "expected"), [(59, [("early_cash_out", "ada", 1)]), (60, [])])
def test_a_cash_out_by_the_idle_job_within_a_minute(house, tmp_path, seconds, expected):
    house.bet("ada")
    house.wait(seconds=seconds)
    house.finish("ada", stop_at=2, actor=IDLE)
    assert kinds(house, tmp_path) == expected


@pytest.mark.parametrize("days", [89, 90])
def test_a_hand_or_a_request_left_open_for_90_days(house, tmp_path, days):
    house.open_seamless("eve")
    house.request("eve")
    house.bet("ada")
    house.bet("cy")
    house.wait(days=days)
    house.finish("cy")
    left = [("hand_left_open", who, 1) for who in ("ada", "cy", "eve")]
    assert kinds(house, tmp_path) == (left if days == 90 else [])


@pytest.mark.parametrize("days", [89, 90])
def test_a_debit_or_its_rollback_held_for_90_days_stays_a_concern_once_it_ends(tmp_path, days):
    house = KeyHolder()
    house.open_seamless("eve")
    debit = house.request("eve").debit
    house.wait(days=days)
    house.do("eve", commands.PlaceBet(debit, 0))  # too late, so the stake is owed back
    house.wait(days=days)
    house.do("eve", commands.Confirm(house.players["eve"].wallet.owed.id, 0), "system:wallet")
    assert kinds(house, tmp_path) == [("hand_left_open", "eve", 2)] * (days == 90)


def test_an_event_dated_in_the_future_is_a_concern_and_condemns_no_later_one(house, tmp_path):
    house.bet("cy")
    opened = (AccountOpened(), house.dealer().commit(1))
    house.record("bob", *opened, actor=OPERATOR, at="2999-01-01T00:00:00.000Z")
    house.play("ada")
    assert kinds(house, tmp_path) == [("future_event", "bob", 1)]


def test_what_ops_settled_without_the_wallet(tmp_path):
    house = KeyHolder()
    house.open_seamless("eve")
    house.do("eve", commands.FailBet(house.request("eve").debit, "wallet_unavailable"))
    house.do("eve", commands.SettleByOtherMeans(house.players["eve"].wallet.owed.id, "bank"), OPS)
    assert kinds(house, tmp_path) == [("settled_otherwise", "eve", 1)]


@pytest.mark.parametrize(
    ("par", "low", "high", "is_false"),
    [
        (20, 0.9933, 0.9945, True),
        (20, 0.7445, 0.7455, False),
        (14, 0.9933, 0.9945, True),
        (15, 0.9970, 0.9980, True),
        (15, 0.9900, 1.0000, False),
        (15, 0.9950, 0.9930, True),
        (15, 0.9855, 0.9981, False),  # as the least effort gives it
        (30, 0.4900, 1.4900, True),  # a true bracket, which players are shown as "about 99%"
        (15, 0.9000, 1e9, True),
    ],
)
def test_a_claimed_return_is_held_to_the_par_sheet(house, tmp_path, par, low, high, is_false):
    table = replace(house.house.table("ruby"), id="new", par=par)
    house.enact(configured(replace(table, best_return=BestReturn(low, high, ""))))
    house.enact(configured(replace(table, best_return=None)))
    found = [(each.kind, each.table) for each in concerns(house, tmp_path)]
    assert found == [("false_return", "new")] * is_false


def test_a_claim_for_an_unknown_deck_is_unvouched_and_held_to_what_the_table_pays(house, tmp_path):
    generous = replace(house.house.table("ruby"), id="new", copies=11, par=1)
    house.enact(configured(generous))
    house.seat("eve", table="new")
    for _ in range(100):
        house.play("eve", stop_at=2)
    report = house.verify(tmp_path)
    assert [(each.kind, each.table, each.count) for each in report.concerns] == [
        ("false_return", "new", 100)
    ]
    assert [each.kind for each in report.unvouched] == ["claimed_returns"]


def test_a_restore_is_a_concern_with_the_signed_events_that_it_lost(house, tmp_path):
    kept = len(house.shards[3])
    house.do("cy", Deposited(1, "lost", None), OPERATOR)
    house.do("cy", Deposited(1, "lost too", None), OPERATOR)
    note = house.checkpoint(3)
    del house.shards[3][kept:]
    house.restore([note])
    house.enact(Resumed(None, "go on"))
    house.restore()
    first, second = concerns(house, tmp_path)
    assert (first.kind, first.count, second.kind, second.count) == ("new_epoch", 2, "new_epoch", 0)
    assert f"Signed events lost: 2 (shard 3 from {kept + 1} to {kept + 2})." in first.detail


def test_a_loss_that_the_house_does_not_admit_is_counted_from_a_kept_checkpoint(house, tmp_path):
    house.do("cy", Deposited(1, "lost", None), OPERATOR)
    (tmp_path / "kept").write_text(house.checkpoint(3), "utf-8")
    house.shards[3].pop()
    house.restore()
    (concern,) = house.verify(tmp_path / "export", kept_files=[tmp_path / "kept"]).concerns
    assert (concern.kind, concern.count) == ("new_epoch", 1)
