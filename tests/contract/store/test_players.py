"""The store's contract for a player's commands."""

from collections import Counter

import msgspec
import pytest
from msgspec import defstruct
from msgspec.structs import replace
from redis.crc import key_slot

from service.api.app import create_app
from service.domain.events.player import Deposited, Withdrawn
from service.domain.player import commands
from service.domain.player.refusals import InsufficientPurse
from service.store.database.findings import count_findings
from service.store.redis.keys import keys_of
from service.store.versions import version_of
from tests.world import Api, ok, refusal


def spy_on_scripts(world, monkeypatch, times=1):
    """Record each script's keys and reply. `times` 2 sends each again, as a lost reply does."""
    seen, script = [], world.connection.script

    def spy(source, keys, args, *more, **options):
        reply = [script(source, keys, args, *more, **options) for _ in range(times)][-1]
        seen.append((keys, reply))
        return reply

    monkeypatch.setattr(world.connection, "script", spy)
    return seen


def test_neither_a_success_nor_a_refusal_rests_on_a_stale_copy(world):
    world.open(gold=100)
    here, there = world.casino.players, world.another_process().players
    there.execute("ada", Deposited(900, "more", None), "test")
    assert here.execute("ada", Withdrawn(600, "a", None), "test").player.purse == 400
    there.execute("ada", Withdrawn(400, "b", None), "test")
    with pytest.raises(InsufficientPurse):
        here.execute("ada", Withdrawn(400, "c", None), "test")


def test_a_refusal_does_not_rest_on_a_stale_house(world):
    ada = world.seat()
    ok(world.ops.post("/v1/house/pause", reason="drill"))
    slow = world.another_process(house_seconds=3600)
    assert slow.house.current().paused
    ok(world.ops.post("/v1/house/resume", reason="done"))
    assert (
        slow.players.execute("ada", commands.Bet(15, "x", ada.now["commitment"]), "test").hand == 1
    )


def test_house_seq_never_decreases(world):
    ada = world.open()
    slow = world.another_process(house_seconds=3600)
    slow.house.current()
    newest = ok(world.ops.post("/v1/tables/tavern/pause", reason="drill"))["receipt"]["seq"]
    ok(ada.post("/buy-ins", table="ruby", amount=100))
    assert slow.players.execute("ada", commands.BuyIn("ruby", 1), "test").player.house_seq == newest


def test_time_never_runs_backwards_in_a_history(world, clock):
    ada, began = world.seat(), clock.now
    clock.advance(minutes=-5)
    assert ok(ada.bet())["hand"]["started_at"] == began


@pytest.mark.parametrize("key", [None, "key"])
def test_an_append_sent_twice_is_applied_once_and_answered_as_a_success(world, monkeypatch, key):
    ada = world.seat()
    spy_on_scripts(world, monkeypatch, times=2)
    assert ok(ada.bet(key=key and "bet"))["hand"]["number"] == 1
    payout = ok(ada.cash_out(key=key and "cash"))["hand"]["payout"]
    ok(
        ada.post("/buy-ins", key, table="ruby", amount=1)
        if payout < 15
        else ada.post("/leave", key)
    )
    player = ada.now
    assert (player["seq"], player["purse"] + player["stack"]) == (10, 4985 + payout)


@pytest.mark.parametrize("damage", [None, b"{", "older"])
def test_a_snapshot_that_is_missing_damaged_or_behind_is_not_used(world, damage):
    ada, snapshots = world.seat(), world.casino.log.keys("player:ada").snapshots
    older = world.connection.call("HGET", snapshots, "player:ada")
    ada.play()
    before = ada.now
    if damage is None:
        world.connection.call("DEL", snapshots)
    else:
        world.connection.call(
            "HSET", snapshots, "player:ada", older if damage == "older" else damage
        )
    assert ada.now == before


def test_a_snapshot_of_another_version_is_folded_again(world):
    ada, snapshots = world.seat(), world.casino.log.keys("player:ada").snapshots
    ok(ada.post("/self-exclusion", days=7))
    stored, mac = (
        world.connection.call("HGET", snapshots, "player:ada"),
        world.casino.log.streams.mac,
    )
    other = b" 0.other " + msgspec.json.encode(replace(ada.state, excluded_until=""))
    world.connection.call("HSET", snapshots, "player:ada", mac.wrap(other, "snapshot ada"))
    bet = {"stake": 15, "client_seed": "a", "commitment": "0" * 64}
    answer = world.fresh_api("operator").post(f"{ada.path}/hands", **bet)
    assert refusal(answer) == (409, "player_excluded")
    assert world.connection.call("HGET", snapshots, "player:ada") == stored
    assert count_findings(world.casino.database) == 0


def test_a_new_field_at_any_depth_is_a_new_version():
    def version(*fields):
        return version_of(1, defstruct("Outer", [("inner", tuple[defstruct("A", fields), ...])]))

    assert version(("a", int)) == version(("a", int)) != version(("a", int), ("b", int, 0))


@pytest.mark.parametrize("index", ["heads", "positions:player:ada", "transfers:player:ada"])
def test_a_wiped_index_lets_no_deposit_repeat(world, index):
    ada = world.open()
    before = world.whole_log()
    assert world.connection.call("DEL", f"ft:index:{keys_of(ada.shard).tag}:{index}") == 1
    answer = world.operator.post(f"{ada.path}/deposits", amount=5000, reference="first-ada")
    assert (refusal(answer), answer.headers["Retry-After"]) == ((503, "index_incomplete"), "1")
    assert world.whole_log() == before


def test_a_missing_seed_key_is_a_503_and_never_a_void(world):
    ada = world.seat()
    ok(ada.bet())
    before, vault = world.whole_log(), world.casino.vault
    keyring = vault.load()
    vault.save(replace(keyring, seed_keys=()))
    keyless = Api(create_app(world.another_process()), ada.token)
    assert refusal(keyless.post(f"{ada.path}/hands/1/cash-out", row=2)) == (503, "key_missing")
    assert world.whole_log() == before
    vault.save(keyring)
    assert (
        ok(keyless.post(f"{ada.path}/hands/1/cash-out", row=2))["hand"]["outcome"] == "cashed_out"
    )


def test_a_command_reads_no_more_for_a_long_history_than_for_a_new_one(world, monkeypatch):
    world.open("new"), world.open("old")
    for number in range(100):
        world.casino.players.execute("old", Deposited(1, str(number), None), "test")
    cold = world.another_process(house_seconds=3600)
    cold.house.current()
    seen, costs = spy_on_scripts(world, monkeypatch), []
    for player in ("new", "old"):
        seen.clear()
        cold.players.execute(player, commands.BuyIn("ruby", 100), "test")
        costs.append((len(seen), len(repr(seen))))
    assert costs[0][0] == costs[1][0]
    assert costs[1][1] < 1.1 * costs[0][1]


def test_every_script_keeps_to_one_cluster_slot(world, monkeypatch):
    seen = spy_on_scripts(world, monkeypatch)
    world.seat().play()
    world.run_workers()
    assert {len({key_slot(key.encode()) for key in keys}) for keys, _ in seen} == {1}


@pytest.mark.parametrize("shards", [4, 16, 1024])
def test_shards_spread_evenly_over_the_slots(shards):
    quarters = Counter(key_slot(keys_of(n).stream.encode()) // 4096 for n in range(shards))
    assert quarters == dict.fromkeys(range(4), shards // 4)
