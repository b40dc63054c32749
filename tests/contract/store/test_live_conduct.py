"""The workers find what `verify` finds: the same faults, reuse across shards, and concerns."""

import msgspec
import pytest
from msgspec.structs import replace

from ops.admin.recovery import catch_up
from service.domain.events import player as events
from service.domain.events.house import Paused, Resumed
from service.domain.events.records import seal
from service.domain.game.tables import BestReturn
from service.domain.house.decide import configured
from service.domain.player import commands
from service.domain.player.state import Player
from service.integrity.reuse import find_reuse, has_new_uses
from service.log.envelope import Head, Origin, history_of
from service.projections.verifier import incidents
from service.store.redis.indexes import fold
from tests.contract.store.stores import new_world
from tests.domain.audit.cheating_house import cashing_out
from tests.forgery import Revived
from tests.keyholder import IDLE, OPERATOR, KeyHolder
from tests.world import ALONE, ok


@pytest.fixture
def world(copy_of):
    return copy_of(new_world, **ALONE)


@pytest.fixture
def house():
    house = KeyHolder()
    house.seat("ada", "cy", "dee")
    return house


def test_each_kind_of_lie_is_found_live_as_it_is_offline(house, connection, tmp_path):
    house.record("dee", events.Adjusted(5, "first", "why"), actor="staff:nobody")
    house.bet("dee")
    *ending, seed = house.decided("dee", commands.CashOut(1, 2))
    house.record("dee", *ending, replace(seed, commitment=house.players["ada"].seed.commitment))
    placed, row = house.decided("cy", commands.Bet(15, "x", house.players["cy"].seed.commitment))
    house.record("cy", placed, replace(row, payout=1_000_000))
    stale = house.house
    house.retire(lost=True)
    house.void("cy")
    house.enact(Paused(None, "why"))
    house.wait(days=30)
    house.bet("ada", house=stale)
    house.record("ada", events.Deposited(5, "d", None), actor=OPERATOR)
    house.shards[0][-1] = house.shards[0][-1].replace(b'"amount":5', b'"amount":5000,"amount":5')

    world = Revived(connection, tmp_path / "data", house)
    live = sorted((each["kind"], each["detail"]) for each in world.findings())
    assert live == sorted((f.kind, f.detail) for f in house.verify(tmp_path / "export").faults)
    assert [kind for kind, _ in live] == [
        *("duplicate_key", "reference_reused", "seed_reused"),
        *("wrong_actor", "wrong_payout", "wrong_time"),
    ]


def test_chosen_hands_are_found_live_once_and_are_breaks(connection, tmp_path):
    world = Revived(connection, tmp_path / "data", house := cashing_out(300, IDLE))
    world.run_workers()
    offline = sorted((f.kind, f.detail) for f in house.verify(tmp_path / "export").faults)
    assert sorted((each["kind"], each["detail"]) for each in world.findings()) == offline != []
    breaks = ok(world.ops.get("/v1/reports/breaks"))["items"]
    assert {detail for _, detail in offline} <= {each["detail"] for each in breaks}


def test_a_time_that_falls_back_between_two_batches_is_found(world):
    world.open("cy")
    world.clock.advance(minutes=5)
    world.open("dee")
    world.run_workers()
    world.clock.advance(minutes=-2)
    ok(world.operator.post("/v1/players/cy/deposits", amount=1, reference="backdated"))
    world.clock.advance(minutes=2)
    world.run_workers()
    (finding,) = ok(world.auditor.get("/v1/audit/findings"))["items"]
    assert (finding["kind"], finding["player"], has_new_uses(world.casino.log)) == (
        "wrong_time",
        "cy",
        False,
    )

    lenient = world.another_process(clock_allowance=120)
    lenient.database.write(lenient.runner.starting_over(range(4), ["verifier"]))
    catch_up(lenient)
    assert ok(world.auditor.get("/v1/audit/findings"))["items"] == []


@pytest.mark.on_both_databases
def test_a_seed_that_comes_back_long_after_its_first_use_is_found(world):
    ada = world.open("ada")
    world.run_workers()
    world.clock.advance(days=1)
    seed = world.casino.players.get("ada")[0].seed
    append(world.casino, "cy", [events.AccountOpened(), seed], OPERATOR)
    world.casino.runner.catch_up(["verifier"])
    find_reuse(world.casino.log)
    (finding,) = ok(world.auditor.get("/v1/audit/findings"))["items"]
    assert (finding["kind"], finding["player"]) == ("seed_reused", "cy")
    assert finding["shard"] != ada.shard


def append(casino, who, decided, actor):
    history = history_of(who)
    entries = seal(history, Head(), casino.clock(), Origin(actor, "forged"), decided)
    casino.log.append(
        entries, fold(casino.log.streams, casino.log.keys(history), Player(who), entries)[1]
    )


def test_the_live_concerns_are_those_of_an_export(house, connection, tmp_path):
    house.bet("ada", "mine")
    for _ in range(30):
        house.grind("ada", "mine", lambda tower: tower.rows[1].fell)
        house.bet("ada", "mine")
    house.bet("cy")
    house.finish("cy", stop_at=2, actor=IDLE)
    house.enact(configured(replace(house.house.table("tavern"), best_return=BestReturn(1, 1, ""))))
    house.enact(configured(replace(house.house.table("ruby"), id="new", copies=11)))
    house.wait(days=90)
    house.restore()
    house.enact(Resumed(None, "go on"))

    world = Revived(connection, tmp_path / "data", house)
    live, offline = ok(world.ops.get("/v1/audit/concerns")), house.verify(tmp_path / "export")
    assert live["concerns"] == msgspec.to_builtins(offline.concerns)
    assert {each["kind"] for each in live["concerns"]} == {
        *("new_epoch", "bad_luck", "false_return"),
        *("early_cash_out", "hand_left_open", "client_seed_reused"),
    }
    assert (live["concern_count"], live["lag"]) == (offline.concern_count, 0)
    assert [each["kind"] for each in live["unvouched"]] == ["claimed_returns"]


@pytest.mark.on_both_databases
def test_concerns_add_up_from_batch_to_batch_and_all_are_counted(world):
    ada, cy = world.seat("ada"), world.seat("cy")
    for player in (ada, ada, cy, ada, cy):
        player.play(stop_at=2, client_seed="mine")
        assert ok(world.ops.get("/v1/audit/concerns"))["lag"] > 0
        world.casino.runner.catch_up(["verifier"])
    report = ok(world.ops.get("/v1/audit/concerns"))
    counts = {each["player"]: each["count"] for each in report["concerns"]}
    assert counts == {"ada": 2, "cy": 1}
    heaviest, left_out = incidents.read_conduct(world.casino.database, most=1)
    assert ([topic.player for topic in heaviest if topic.player], left_out) == (["ada"], 1)
    assert report["concern_count"] == 2
