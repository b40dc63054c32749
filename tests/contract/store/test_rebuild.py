import pytest

from ops.admin.recovery import catch_readers_up
from service.adapters.log import Contended
from service.adapters.redis.keys import keys_of
from service.app.rebuild import Rebuild, rebuild_indexes
from service.projections import runner as readers
from tests.forgery import Forgery, Revived, wipe_derived
from tests.world import ok, refusal

_READS = {
    b"string": ("GET",),
    b"hash": ("HGETALL",),
    b"list": ("LRANGE", 0, -1),
    b"zset": ("ZRANGE", 0, -1, "WITHSCORES"),
    b"set": ("SMEMBERS",),
    b"stream": ("XRANGE", "-", "+"),
}


def contents(connection):
    """All of Redis, but for the name of a shard's build and the memory of commands just sent."""
    found = {}
    for key in (key for keys in connection.scan_keys("ft:*") for key in keys):
        kind = connection.call("TYPE", key)
        read, *arguments = _READS[kind]
        value = connection.call(read, key, *arguments)
        brief = 0 < connection.call("TTL", key) <= 60
        if not (brief or key.endswith(":build")):
            found[key] = dict(zip(*[iter(value)] * 2, strict=True)) if kind == b"hash" else value
    return found


@pytest.mark.on_both
@pytest.mark.parametrize("wiped", [True, False])
def test_a_rebuild_gives_every_key_as_it_was(world, wiped):
    ada, bob = world.seat("ada"), world.seat("bob", "tavern")
    for account in (ada, bob, ada):
        account.play()
        catch_readers_up(world.casino)
        world.clock.advance(hours=2)
    ok(bob.bet(key="once"))
    catch_readers_up(world.casino)
    before = contents(world.connection)
    if wiped:
        wipe_derived(world.connection)
    else:
        world.connection.call("SET", keys_of(1).view("ledger", "stray"), "left over")
    assert rebuild_indexes(world.casino.log, world.clock()) == []
    catch_readers_up(world.casino)
    assert contents(world.connection) == before


def test_an_idempotency_key_is_remembered_for_the_time_it_had_left(world):
    world.open()
    path, deposit = "/v1/players/ada/deposits", {"amount": 5, "reference": "a"}
    ok(world.operator.post(path, "once", **deposit))
    for hours, answer in ((24, (422, "idempotency_key_reused")), (2, (201, None))):
        world.clock.advance(hours=hours)
        rebuild_indexes(world.casino.log, world.clock())
        assert refusal(world.operator.post(path, "once", amount=5, reference="b")) == answer


@pytest.mark.on_both
def test_a_shard_takes_nothing_while_it_is_rebuilt_even_an_empty_one(world):
    ada, log = world.seat("ada"), world.casino.log
    fenced = [Rebuild(log, shard) for shard in (ada.shard, 1)]
    assert refusal(ada.post("/leave")) == (503, "index_incomplete")
    assert not readers.advance(log, world.casino.tree, ada.shard)
    fenced[0].run(world.clock())
    assert refusal(world.operator.post("/v1/players", id="ivy")) == (503, "index_incomplete")
    ok(ada.post("/leave"))


def test_a_batch_begun_before_a_rebuild_is_not_stored_after_it(world):
    log = world.casino.log
    cursor = readers.read_cursor(log, "tree", 0)
    rebuild_indexes(log, world.clock())
    assert not readers.move_cursor(log, cursor, 5, [])


def test_of_two_rebuilds_the_earlier_stops(world):
    earlier, later = Rebuild(world.casino.log, 0), Rebuild(world.casino.log, 0)
    with pytest.raises(Contended):
        earlier.run(world.clock())
    later.run(world.clock())
    world.seat()


def test_a_step_that_is_sent_twice_is_taken_once(world, monkeypatch):
    world.seat().play()
    before, script = contents(world.connection), world.connection.script
    monkeypatch.setattr(world.connection, "script", lambda *ask: script(*ask) and script(*ask))
    rebuild_indexes(world.casino.log, world.clock())
    assert contents(world.connection) == before


def test_a_damaged_shard_is_left_as_it_is_and_the_rest_are_rebuilt(connection, tmp_path):
    world, log = Revived(connection, tmp_path), Forgery()
    log.change_bytes("cy", 3, b"5000", b"9000")
    world.take(log)
    (damage,) = rebuild_indexes(world.casino.log, world.clock())
    assert str(damage).startswith("Shard 3 is damaged at position 4.")
    assert ok(world.operator.get("/v1/players/cy"))["purse"] == 4381
