"""One real server, on the settings and users of ops/deploy."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis
from msgspec.structs import replace
from rq import Queue

from service.store.redis.connection import StoreUnavailable
from service.store.redis.keys import keys_of
from service.store.redis.scripts import Script
from tests.chaos.layouts import Single
from tests.servers import at_last, connected, running, world_on
from tests.stack import eventually
from tests.world import ok, refusal
from workers import jobs
from workers.jobs import Recurring, when
from workers.queue import connect_queue
from workers.schedule import Schedule

UNAVAILABLE = (503, "store_unavailable")


@pytest.fixture
def servers(tmp_path):
    with running(Single, tmp_path) as started:
        yield started


def lose_replies_to_appends(world, proxy, monkeypatch, count):
    append = world.casino.log.append

    def losing(*args):
        monkeypatch.undo()
        proxy.drop_next = count
        return append(*args)

    monkeypatch.setattr(world.casino.log, "append", losing)


def test_a_lost_reply_is_answered_as_a_success_and_stored_once(servers, monkeypatch):
    world, proxy = world_on(servers), servers.nodes[0].proxy
    ada = world.seat(stack=100)
    lose_replies_to_appends(world, proxy, monkeypatch, 1)
    assert ok(ada.post("/buy-ins", table="ruby", amount=200))["player"]["stack"] == 300
    assert (proxy.dropped, ada.now["stack"]) == (1, 300)


def test_two_lost_replies_are_a_503_and_the_retry_finds_the_command(servers, monkeypatch):
    world = world_on(servers)
    ada = world.seat(stack=100)
    lose_replies_to_appends(world, servers.nodes[0].proxy, monkeypatch, 2)
    assert refusal(ada.post("/buy-ins", "key", table="ruby", amount=200)) == UNAVAILABLE
    retry = ada.post("/buy-ins", "key", table="ruby", amount=200)
    assert (ok(retry)["player"]["stack"], retry.headers["Idempotent-Replayed"]) == (300, "true")


def test_a_full_memory_refuses_a_command_whole_and_still_serves_reads(servers):
    world, node = world_on(servers), servers.nodes[0]
    ada = world.seat()
    before = ada.now, world.whole_log()
    node.ask("CONFIG", "SET", "maxmemory", 1)
    assert refusal(ada.bet()) == UNAVAILABLE
    assert (ada.now, world.whole_log()) == before
    unready = world.ops.get("/readyz")
    assert (refusal(unready), "maxmemory" in unready.json["detail"]) == (UNAVAILABLE, True)
    node.ask("CONFIG", "SET", "maxmemory", 0)
    ok(world.anyone.get("/readyz"))
    assert ada.play()["number"] == 1


def test_a_restart_is_a_503_and_then_goes_unnoticed_though_the_scripts_are_gone(servers):
    world, node = world_on(servers), servers.nodes[0]
    ada = world.seat()
    hand = ada.play()
    node.kill()
    away = ada.get()
    assert (refusal(away), away.headers["Retry-After"]) == (UNAVAILABLE, "1")
    node.start()
    assert ok(ada.get("/hands/1")) == hand
    assert ada.play()["number"] == 2


@pytest.mark.parametrize("replicas", [0, 1])
def test_a_failover_behind_one_address_costs_no_command(servers, replicas):
    """As a managed service does it: the old primary stays up, and keeps its links."""
    old, new = servers.nodes[0], servers.add_replica("redis-2")
    servers.replicas = replicas
    ada = world_on(servers).seat(stack=100)
    with redis.Redis.from_url(old.url) as primary:
        primary.set("mark", 1)
        assert primary.wait(1, 10_000) == 1
    new.ask("REPLICAOF", "NO", "ONE")
    old.ask("REPLICAOF", "127.0.0.1", new.port)
    eventually(lambda: "online" in new.info().get("slave0", ""))
    old.proxy.target_port = new.port
    assert ok(at_last(ada.get))["stack"] == 100
    assert ok(ada.post("/buy-ins", table="ruby", amount=200))["player"]["stack"] == 300


def test_threads_share_a_wait_and_none_is_answered_without_the_replica(servers):
    primary, replica = servers.nodes[0], servers.add_replica("redis-2")
    connection = connected(servers, replicas=1)
    at_last(lambda: connection.call("PING"))
    primary.ask("CONFIG", "RESETSTAT")

    def at_once():
        with ThreadPoolExecutor(20) as threads:
            return [threads.submit(connection.call, "EVAL", f"return {n}", 0) for n in range(100)]

    assert [sent.result() for sent in at_once()] == list(range(100))
    with redis.Redis.from_url(primary.url) as client:
        assert client.info("commandstats")["cmdstat_wait"]["calls"] < 100
    replica.kill()
    assert {type(sent.exception()) for sent in at_once()} == {StoreUnavailable}


def test_the_schedule_follows_its_queue_through_such_a_failover(servers):
    old, new = servers.nodes[0], servers.add_replica("redis-2")
    world, url = world_on(servers), servers.site.url("queue", [old.proxy.port])
    with connect_queue(replace(world.settings, queue_url=url)) as client:
        client.exists("rq:queues")  # so that there is a link to the old primary
        new.ask("REPLICAOF", "NO", "ONE")
        old.ask("REPLICAOF", "127.0.0.1", new.port)
        old.proxy.target_port = new.port
        always = Recurring(jobs.close_days, 1, when(bool))
        schedule = Schedule(world.casino, queue := Queue(connection=client), [always])
        schedule.tick(10)
        schedule.tick(20)
        assert new.ask("LLEN", queue.key) == 1


def test_a_server_that_hangs_is_not_waited_for_again_and_again(servers):
    node, connection = servers.nodes[0], connected(servers, f"{servers.url}socket_timeout=0.1")
    node.signal(signal.SIGSTOP)
    with pytest.raises(StoreUnavailable, match="Timeout"):
        connection.call("PING")
    with pytest.raises(StoreUnavailable, match="keep timing out"):
        connection.call("PING")
    node.signal(signal.SIGCONT)
    assert at_last(lambda: connection.call("GET", "ft:view:a")) is None


def test_the_product_s_user_can_add_to_the_log_and_trim_it_and_nothing_else(servers):
    world, stream = world_on(servers), keys_of(0).stream
    before = world.whole_log()
    for command in [
        ("DEL", stream),
        ("XDEL", stream, "1-0"),
        ("EXPIRE", stream, 1),
        ("RENAME", stream, "ft:view:a"),
        ("FLUSHALL",),
        ("CONFIG", "SET", "appendonly", "no"),
        ("SET", "rq:queues", ""),
        ("EVAL", "return redis.call('DEL', KEYS[1])", 1, stream),
    ]:
        with pytest.raises(StoreUnavailable, match=r"permissions|can't access"):
            world.connection.call(*command)
    assert world.whole_log() == before
    trim = "return redis.call('XTRIM', KEYS[1], 'MINID', 2)"
    assert world.connection.call("EVAL", trim, 1, stream) == 1


def test_xadd_can_still_empty_a_stream_and_the_server_then_refuses_to_serve(servers):
    world = world_on(servers)
    ada = world.seat()
    world.connection.call("XADD", keys_of(ada.shard).stream, "MAXLEN", 0, "*", "e", "")
    assert ada.get().status_code == 503


def test_the_queue_s_user_and_a_wrong_password_cannot_read_the_log(servers):
    port = servers.nodes[0].port
    with pytest.raises(StoreUnavailable, match="permissions"):
        connected(servers, servers.site.url("queue", [port])).call("XLEN", keys_of(0).stream)
    with pytest.raises(StoreUnavailable, match="Redis refused: invalid username-password"):
        connected(servers, f"redis://tower:wrong@127.0.0.1:{port}").call("PING")


def test_an_error_in_a_pipeline_leaves_the_link_in_step(servers):
    connection = connected(servers)
    with pytest.raises(StoreUnavailable, match="WRONGTYPE"):
        connection.run([("SET", "ft:view:a", 1), ("LLEN", "ft:view:a"), ("PING",)])
    assert connection.call("GET", "ft:view:a") == b"1"
    assert connection.script(Script("barrier"), ["ft:barrier:a"], []) == 1


def test_tls_is_refused_unless_the_certificate_is_trusted(tmp_path):
    with running(Single, tmp_path, tls=True) as servers:
        assert connected(servers).call("PING") == b"PONG"
        with redis.Redis.from_url(servers.queue_url) as queue:
            assert queue.ping()
        with pytest.raises(StoreUnavailable, match="CERTIFICATE_VERIFY_FAILED"):
            connected(servers, servers.url.partition("?")[0]).call("PING")
