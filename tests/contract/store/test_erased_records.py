"""Erasing or replacing what Redis remembers of a command does not make it count twice."""

import pytest

from ops.admin import recovery
from ops.audit.exports import export_store
from service.bootstrap import open_casino
from service.domain.player.state import COMMANDS_KEPT
from tests.world import ok, refusal

BUY_IN = {"table": "ruby", "amount": 100}


def erase_records(world):
    for keys in world.connection.scan_keys("ft:index:*:c:*"):
        world.connection.call("DEL", *keys)


def misdirect_records(world):
    for keys in world.connection.scan_keys("ft:index:*:c:*"):
        world.connection.run([("SET", key, 1) for key in keys])


def test_a_retried_buy_in_gets_its_first_answer_however_many_hands_later(world):
    ada = world.open()
    first = ok(ada.post("/buy-ins", "key", **BUY_IN))
    ada.play()
    for _ in range(COMMANDS_KEPT - 1):
        ok(ada.post("/buy-ins", **BUY_IN))
    before = world.whole_log()
    erase_records(world)
    assert ok(ada.post("/buy-ins", "key", **BUY_IN))["receipt"] == first["receipt"]
    assert refusal(ada.post("/leave", "key")) == (422, "idempotency_key_reused")
    assert world.whole_log() == before


def test_a_command_whose_reply_is_lost_happens_once_without_a_key(world, monkeypatch):
    ada, append = world.open(), world.casino.log.append

    def sent_twice(*entries):
        append(*entries)
        erase_records(world)
        return append(*entries)

    monkeypatch.setattr(world.casino.log, "append", sent_twice)
    assert ok(ada.post("/buy-ins", **BUY_IN))["player"]["stack"] == 100


def test_a_retried_chargeback_that_unseated_its_player_gets_its_first_answer(world):
    path, body = (
        f"{world.seat().path}/chargebacks",
        {"amount": 4000, "reference": "r", "reason": "x"},
    )
    first = ok(world.ops.post(path, "key", **body))
    erase_records(world)
    assert ok(world.ops.post(path, "key", **body)) == first


def test_a_retried_bet_or_move_is_refused(world):
    ada = world.seat()
    bet = {"stake": 15, "client_seed": "a", "commitment": ada.state.seed.commitment}
    ok(ada.post("/hands", "bet", **bet))
    ok(ada.cash_out("stop"))
    erase_records(world)
    retries = [ada.post("/hands", "bet", **bet), ada.post("/hands/1/cash-out", "stop", row=2)]
    assert list(map(refusal, retries)) == [(409, "stale_commitment"), (409, "hand_ended")]


@pytest.mark.parametrize("spoil", [erase_records, misdirect_records])
def test_a_retried_resume_does_not_end_a_later_pause(world, spoil):
    ok(world.ops.post("/v1/house/pause", reason="drill"))
    first = ok(world.ops.post("/v1/house/resume", "key", reason="done"))
    ok(world.ops.post("/v1/house/pause", reason="fire"))
    spoil(world)
    again = ok(world.ops.post("/v1/house/resume", "key", reason="done"))
    assert (again["receipt"], again["house"]["paused"]) == (first["receipt"], True)


def test_a_key_is_free_again_once_its_time_is_over(world, clock):
    ada = world.open()
    ok(ada.post("/buy-ins", "key", **BUY_IN))
    ok(world.ops.post("/v1/tables/tavern/pause", "key", reason="drill"))
    clock.advance(hours=25)
    erase_records(world)  # as Redis's own clock would
    ok(world.ops.post("/v1/tables/tavern/resume", "key", reason="done"))
    assert ok(world.operator.post(f"{ada.path}/buy-ins", "key", **BUY_IN))["player"]["stack"] == 200


@pytest.mark.parametrize("checkpoints", ["kept", "lost", "put back"])
def test_an_item_from_before_a_restore_hides_no_reference(world, tmp_path, checkpoints):
    ada, redis = world.open(), world.connection.call
    path, key = f"{ada.path}/deposits", world.casino.log.keys("player:ada").transfers("player:ada")
    export_store(world.casino, tmp_path / "export")
    ok(world.operator.post(path, amount=1, reference="lost"))
    lost_item = redis("LINDEX", key, -1)
    earlier = (latest := world.settings.data_dir / "checkpoints" / "latest.json").read_bytes()
    redis("FLUSHDB")
    casino = open_casino(world.settings, world.connection, world.clock, None, world.casino.database)
    recovery.restore(casino, "a fire", tmp_path / "export", empty_redis=True)
    if checkpoints == "lost":
        latest.unlink()
    elif checkpoints == "put back":
        latest.write_bytes(earlier)
    world.sign_in_again()
    assert world.casino.log.watermarks.saved.epoch == (2 if checkpoints == "kept" else 1)

    ok(world.operator.post(path, amount=900, reference="once"))
    redis("LSET", key, -1, lost_item)
    again = world.operator.post(path, amount=900, reference="once")
    assert refusal(again) == (503, "index_incomplete")
    redis("DEL", world.casino.log.keys("house").heads)  # so the house cannot tell its epoch
    (casino := world.another_process()).attachment.attach()
    assert casino.rebuilder.rebuild() == []
    assert ok(world.operator.post(path, amount=900, reference="once"))["player"]["purse"] == 5900
