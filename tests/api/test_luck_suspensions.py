"""An alarm of good luck suspends the account, once."""

import pytest

from service.domain.events.records import decode
from service.domain.markets import Selection
from service.projections.verifier.luck import ALL_TIME, volumes
from tests.domain.odds.bots import pick_sevens, seed_for_row_2
from tests.seamless import SeamlessAccount, seamless_world
from tests.world import ok


def suspensions(world):
    records = map(decode, world.whole_log())
    return [(r.actor, r.data.alarm_at_hand) for r in records if r.type == "Suspended"]


def replay_alarms(world):
    world.casino.database.write(world.casino.runner.starting_over(range(4), ["verifier"]))
    world.run_workers()


@pytest.fixture
def eve(world):
    pick_sevens(eve := world.seat("eve"), 14)
    return eve


def test_the_account_stops_and_what_it_won_can_still_be_withdrawn(world, eve):
    world.seat("ada").play()
    world.run_workers()
    assert suspensions(world) == [("system:luck", 14)]
    assert eve.bet().json["code"] == "player_suspended"
    ok(eve.post("/leave"))
    ok(world.operator.post("/v1/players/eve/withdrawals", amount=eve.now["purse"], reference="w"))
    world.run_workers()
    assert ok(world.auditor.get("/v1/audit/findings"))["items"] == []


def test_ops_can_stop_its_withdrawals_too(world, eve):
    world.run_workers()
    ok(world.ops.post("/v1/players/eve/suspend", reason="She had the key."))
    refused = world.operator.post("/v1/players/eve/withdrawals", amount=1, reference="w")
    assert refused.json["code"] == "player_suspended"


def test_after_a_reinstatement_only_a_new_alarm_suspends(world, eve):
    world.run_workers()
    ok(world.ops.post("/v1/players/eve/reinstate", reason="Just luck."))
    replay_alarms(world)
    assert (suspensions(world), eve.now["suspended"]) == ([("system:luck", 14)], False)
    pick_sevens(eve, 14)
    replay_alarms(world)
    assert (len(suspensions(world)), eve.now["suspended"]) == (2, True)


def test_hands_that_ops_voids_count_towards_luck_but_not_towards_the_return(world):
    eve = world.seat("eve")
    for hand in range(1, 15):
        ok(eve.bet(client_seed=seed_for_row_2(eve, (7, 7))))
        ok(world.ops.post(f"/v1/players/eve/hands/{hand}/void", reason="It is stuck."))
    world.run_workers()
    assert suspensions(world) == [("system:luck", 14)]
    assert volumes(world.casino.database, Selection(), [ALL_TIME]) == {}


def test_workers_report_a_third_alarm_as_a_fault(world, eve):
    pick_sevens(eve, 28)
    world.run_workers()
    findings = ok(world.auditor.get("/v1/audit/findings"))["items"]
    assert ("improbable", "eve") in [(each["kind"], each["player"]) for each in findings]


def test_an_old_alarm_that_is_raised_again_suspends_nobody(world, eve):
    world.clock.advance(minutes=61)
    replay_alarms(world)
    assert (len(ok(world.ops.get("/v1/reports/luck"))["alarms"]), suspensions(world)) == (1, [])


def test_a_seamless_hand_that_is_open_at_the_alarm_is_still_paid(connection, tmp_path, clock):
    with seamless_world(connection, tmp_path, clock) as world:
        eve = SeamlessAccount(world)
        pick_sevens(eve, 14)
        ok(eve.bet(client_seed=seed_for_row_2(eve, (7, 7))))
        world.run_workers()
        before = eve.balance
        payout = ok(eve.cash_out())["hand"]["payout"]
        world.run_workers()
        assert (eve.now["suspended"], eve.balance - before) == (True, payout)
