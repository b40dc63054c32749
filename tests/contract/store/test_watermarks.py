"""Redis comes back short, as after a failover without replicas or from an old backup."""

import pytest

from ops.admin.preflight import check_store
from ops.admin.recovery import restore
from service.domain.events.house import Paused
from service.domain.events.player import TokensRevoked
from service.domain.house.decide import Enact
from service.store.refusals import LogBehind
from tests.contract.store.stores import deposit, frozen_world
from tests.saved import redis_backup
from tests.world import refusal


@pytest.fixture
def world(copy_of):
    return copy_of(frozen_world)


@pytest.mark.on_both_databases
def test_a_log_behind_its_checkpoint_takes_no_command_from_any_process(world):
    go_back, other = redis_backup(world.connection), world.another_process()
    deposit(other, "cached", "eve")
    short = redis_backup(world.connection)
    deposit(world.casino, "lost", "eve")
    world.casino.checkpoints.sign()
    for lose in (short, go_back):
        lose()
        before = world.whole_log()
        for casino in (other, world.casino, world.another_process()):
            for player in ("eve", "ada"):
                with pytest.raises(LogBehind):
                    deposit(casino, "new", player)
        assert world.whole_log() == before
    assert refusal(world.operator.get("/v1/players/eve")) == (503, "log_behind")
    assert refusal(world.anyone.get("/readyz")) == (503, "log_behind")


@pytest.mark.on_both_databases
def test_it_does_not_start_or_sign_and_auditors_can_read_why(world):
    go_back = redis_backup(world.connection)
    deposit(world.another_process(), "lost", "eve")
    world.casino.checkpoints.sign()
    go_back()
    with pytest.raises(LogBehind, match="shard 2 has lost its event 10"):
        check_store((started := world.another_process()).log, started.house, started.vault)
    with pytest.raises(LogBehind):
        world.casino.checkpoints.sign()
    world.another_process().scrubber.scrub(1000)
    assert [(each["kind"], each["shard"]) for each in world.findings()] == [("log_cut", 2)]


@pytest.mark.parametrize("regrown", [False, True])
@pytest.mark.on_both_databases
def test_an_answered_event_counts_before_any_checkpoint_signs_it(world, regrown):
    go_back, other = redis_backup(world.connection), world.another_process()
    deposit(world.casino, "lost", "eve")
    go_back()
    if regrown:
        deposit(other, "by a process that could not know", "eve")
        deposit(other, "and again", "eve")
    for casino in (world.casino, other, world.another_process()):
        with pytest.raises(LogBehind):
            deposit(casino, "new", "eve")


def test_a_house_event_that_a_process_has_acted_on_counts_too(world):
    go_back = redis_backup(world.connection)
    world.another_process().house.execute(Enact((Paused(None, "why not"),)), "staff:ops")
    assert world.casino.house.current().paused
    go_back()
    with pytest.raises(LogBehind):
        deposit(world.casino, "new", "eve")


@pytest.mark.on_both_databases
def test_all_goes_on_once_the_right_redis_is_back(world):
    go_back = redis_backup(world.connection)
    deposit(world.casino, "kept", "eve")
    come_back = redis_backup(world.connection)
    go_back()
    with pytest.raises(LogBehind):
        deposit(world.casino, "new", "eve")
    come_back()
    deposit(world.casino, "new", "eve")
    world.casino.checkpoints.sign()
    assert world.casino.log.watermarks.missing == []


@pytest.mark.on_both_databases
def test_a_running_process_goes_on_after_a_restore_and_refuses_the_old_log(world):
    go_back = redis_backup(world.connection)
    for number in range(30):
        deposit(world.casino, f"lost-{number}")
    world.casino.house.execute(Enact((Paused("ruby", "lost too"),)), "staff:ops")
    world.casino.checkpoints.sign()
    old_log = redis_backup(world.connection)
    go_back()
    assert restore(world.another_process(), "a failover", ignore_database=True).left_behind == 1
    deposit(world.casino, "lost-0")
    house = world.casino.house.current()
    assert (house.epoch, house.pauses - {(None, None)}) == (3, set())
    old_log()
    with pytest.raises(LogBehind, match="before epoch 3"):
        deposit(world.another_process(), "new")


def test_the_check_costs_a_command_no_round_trip(world, monkeypatch):
    casino, topology = world.another_process(house_seconds=60), world.connection.topology
    sent, send = [], topology.send
    deposit(casino, "first", "eve")
    monkeypatch.setattr(topology, "send", lambda ask: sent.append(ask) or send(ask))
    casino.players.execute("eve", TokensRevoked(None), "test")
    assert [len(commands) for commands in sent] == [1]
