"""One recovery after another, or after half of one, pays nothing twice and loses no event."""

import pytest

from ops.admin import recovery
from ops.audit.exports import export_store
from ops.local.folder import DataFolder
from service.integrity.checkpoints import CheckpointSigner
from service.refusals import Conflict
from service.store.database import archive
from service.store.database.identity import WrongDatabase
from service.store.redis.keys import keys_of
from service.store.redis.reindex import Reindex
from service.store.refusals import LogBehind
from tests.contract.store.stores import (
    busy_world,
    deposit,
    displaced,
    lose_checkpoints,
    lose_database,
)
from tests.saved import database_backup, lose_redis, redis_backup
from tests.world import ok


class Killed(Exception):
    pass


def kill(*_):
    raise Killed


@pytest.fixture
def world(copy_of):
    return copy_of(busy_world)


@pytest.mark.on_both_databases
def test_a_stopped_restore_is_not_opened_in_its_old_epoch(world, start, monkeypatch):
    revealed = world.accounts["ada"].play()["fairness"]["commitment"]
    lose_redis(world.connection)
    with monkeypatch.context() as patch:
        patch.setattr(DataFolder, "save_credentials", kill)
        with pytest.raises(Killed):
            recovery.restore(start(), "a fire")
    with pytest.raises(WrongDatabase, match="has not finished"):
        start().attachment.attach()  # as `rebuild`, `serve` and `work` begin
    recovery.restore(start(), "a fire")
    (casino := start()).attachment.attach()
    deposit(casino, "the next command")
    assert casino.players.get("ada")[0].seed.commitment != revealed


@pytest.mark.on_both_databases
def test_an_old_backup_is_refused_before_the_new_epoch_is_first_signed(world, start, monkeypatch):
    go_back = database_backup(world.casino.database)
    lose_redis(world.connection)
    monkeypatch.setattr(CheckpointSigner, "sign", kill)
    with pytest.raises(Killed):
        recovery.restore(start(), "a fire")
    go_back()
    with pytest.raises(WrongDatabase, match="from before the restore"):
        start().attachment.attach()


@pytest.mark.on_both_databases
def test_half_an_export_is_not_taken_for_the_log(world, start, tmp_path, monkeypatch):
    events, saved = export_store(world.casino, tmp_path / "out").events, archive.saved
    lose_redis(world.connection), lose_database(world)
    with monkeypatch.context() as patch:
        patch.setattr(archive, "saved", lambda shard, lines: (kill if shard else saved)(0, lines))
        with pytest.raises(Killed):
            recovery.restore(start(), "a fire", tmp_path / "out")
    with pytest.raises(Conflict, match="Neither Redis nor the database"):
        recovery.restore(start(), "a fire")
    assert recovery.restore(start(), "a fire", tmp_path / "out").events == events


@pytest.mark.parametrize("regrown", [False, True])
def test_refill_refuses_a_redis_that_lacks_events_of_the_export(world, start, tmp_path, regrown):
    go_back = redis_backup(world.connection)
    deposit(world.casino, "paid")
    export_store(world.casino, tmp_path / "out")
    go_back(), lose_checkpoints(world)
    if regrown:
        deposit(start(), "another")
    lose_database(world)
    with pytest.raises(LogBehind, match="lacks events of the export"):
        start().refiller.refill(tmp_path / "out")
    lose_redis(world.connection)
    recovery.restore(start(), "a fire", tmp_path / "out")
    assert deposit(start(), "paid").replayed


def test_refill_takes_an_export_whose_end_a_restore_left_behind(world, start, tmp_path):
    export_store(world.casino, tmp_path / "short")
    deposit(world.casino, "left behind")
    export_store(world.casino, tmp_path / "long")
    lose_redis(world.connection)
    recovery.restore(start(), "a drill", tmp_path / "short", ignore_database=True)
    log = world.whole_log()
    lose_database(world)
    assert start().refiller.refill(tmp_path / "long") == len(log)


def test_no_process_starts_on_a_redis_that_ends_before_the_database(world, start):
    go_back = redis_backup(world.connection)
    deposit(world.casino, "paid")
    world.casino.runner.catch_up()
    go_back()
    with pytest.raises(LogBehind):
        start().attachment.attach()
    with pytest.raises(LogBehind):
        deposit(start(), "paid")


@pytest.mark.on_both_databases
def test_a_database_that_is_lost_during_a_rebuild_is_refilled(world, start, tmp_path):
    export_store(world.casino, tmp_path / "out")
    world.casino.trimmer.trim()
    log = world.whole_log()
    Reindex(world.casino.log.streams, 0)
    world.connection.call("DEL", keys_of(0).house)
    lose_database(world)
    assert start().refiller.refill(tmp_path / "out") == len(log)
    (casino := start()).attachment.attach()
    assert casino.rebuilder.rebuild() == []
    recovery.catch_up(casino)
    assert (world.whole_log(), deposit(casino, "paid").replayed) == (log, False)


def test_every_event_of_a_longer_fork_is_kept_aside(world, start):
    go_back, unaware = redis_backup(world.connection), world.another_process()
    deposit(unaware, "forked")
    forked, signer = redis_backup(world.connection), world.another_process()
    go_back()
    for number in range(20):
        deposit(signer, f"signed-{number}")
    signer.checkpoints.sign()
    signed = world.lines(0)[-20:]
    forked()
    recovery.restore(start(), "a failover", ignore_database=True)
    assert sorted(displaced(world)) == sorted(signed)


def test_an_append_that_is_sent_again_after_a_rebuild_runs_once(world, monkeypatch):
    bo, streams = world.seat("bo", stack=1500), world.casino.log.streams

    def lose_the_reply(*ask):
        monkeypatch.undo()
        streams.write(*ask)
        world.another_process().rebuilder.rebuild()
        return streams.write(*ask)

    monkeypatch.setattr(streams, "write", lose_the_reply)
    ok(bo.post("/buy-ins", table="ruby", amount=1))
    assert bo.state.stack == 1501
