"""A real Sentinel set and a real cluster, each with one replica required."""

import random

import pytest
from msgspec.structs import replace

from service.domain.events.player import Deposited
from service.domain.player.commands import Leave
from service.refusals import InvalidValue
from service.store.redis.connection import StoreUnavailable
from service.store.redis.keys import keys_of
from service.store.redis.safety import inspect_servers
from tests.chaos.handovers import failing_over, migrating
from tests.chaos.layouts import Clustered, WithSentinels
from tests.servers import at_last, connected, running, world_on
from tests.world import ok, refusal
from workers.queue import connect_queue


def issues(world, replicas=1):
    found = inspect_servers(world.connection, world.settings.redis_url, replicas)
    return {(it.severity, it.check) for it in found}


def check_that_a_failover_takes_back_nothing_shown(servers, world, ada):
    """The command reaches the primary alone. Nobody learns of it, and it dies with the primary."""
    primary, stream = servers.owner(ada.shard), keys_of(ada.shard).stream
    size, patient = primary.ask("XLEN", stream), world.another_process(house_seconds=600)
    patient.players.execute(ada.id, Deposited(1, "early", None), "staff:operator")
    before = ada.now

    def leave():
        return patient.players.execute(ada.id, Leave(), "staff:operator", "key")

    with failing_over(servers, primary):
        with pytest.raises(StoreUnavailable, match="0 of the 1 required replicas"):
            leave()
        assert primary.ask("XLEN", stream) == size + 2
        with pytest.raises(StoreUnavailable, match="0 of the 1 required replicas"):
            connected(servers).call("XRANGE", stream, size + 2, "+")
    servers.settle()
    assert servers.owner(ada.shard) is not primary
    assert ok(at_last(ada.get)) == before
    assert at_last(leave).player.purse == before["purse"] + before["stack"]


def test_behind_sentinel_the_log_and_the_queue_follow_the_primary(tmp_path):
    with running(WithSentinels, tmp_path) as servers:
        world = world_on(servers)
        ada = world.seat()
        assert issues(world) == set()
        assert issues(world, replicas=0) == {("danger", "replicas")}
        alone = servers.site.url("tower", [servers.owner(0).port])
        found = inspect_servers(connected(servers, alone), alone, 0)
        assert [(it.severity, it.check) for it in found] == [("danger", "replicas")]
        assert issues(world, replicas=2) == {("warning", "replicas")}
        servers.nodes[1].ask("CONFIG", "SET", "appendfsync", "everysec")
        assert issues(world) == {("danger", "appendfsync")}

        check_that_a_failover_takes_back_nothing_shown(servers, world, ada)
        servers.sentinels[0].kill()
        assert connected(servers).call("XLEN", keys_of(0).stream) == len(world.lines(0))
        with connect_queue(replace(world.settings, queue_url=servers.url_for("queue"))) as queue:
            queue.set("rq:mark", 1)
        assert servers.nodes[1].ask("GET", "rq:mark") == b"1"
        with pytest.raises(StoreUnavailable, match="watches nothing named 'other'"):
            connected(servers, servers.url.replace("/tower?", "/other?")).call("PING")


def test_on_a_cluster_play_goes_on_through_a_migration_and_a_failover(tmp_path):
    with running(Clustered, tmp_path) as servers:
        world = world_on(servers)
        players = [world.seat(f"p{n}") for n in range(6)]
        assert len({servers.owner(player.shard) for player in players}) == 3
        assert issues(world) == set()
        assert issues(world, replicas=0) == {("danger", "replicas")}

        ada = next(player for player in players if player.shard)
        others = [player for player in players if player.shard != ada.shard]
        source, hand = servers.owner(ada.shard), ada.play()
        with migrating(servers, ada.shard, random.Random(1)):
            assert refusal(ada.post("/leave")) == (503, "store_unavailable")
            assert [player.play()["number"] for player in others] == [1] * len(others)
        assert servers.owner(ada.shard) is not source
        assert ok(at_last(lambda: ada.get("/hands/1"))) == hand

        check_that_a_failover_takes_back_nothing_shown(servers, world, ada)
        assert at_last(lambda: world.casino.rebuilder.rebuild()) == []
        world.run_workers()
        assert ok(ada.get("/hands/1"))["verification"] == "verified"

        plain = connected(servers, servers.site.url("tower", [source.port]), replicas=0)
        with pytest.raises(StoreUnavailable, match=r"starts redis\+cluster://"):
            plain.call("XLEN", keys_of(ada.shard).stream)
        with pytest.raises(InvalidValue, match="--queue-url"):
            connect_queue(replace(world.settings, queue_url=None))
