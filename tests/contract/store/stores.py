"""A store with a past, and ways to look at all of it."""

import json
import shutil

from sqlalchemy import delete, select

from ops.admin.recovery import catch_up
from service.domain.events.player import Deposited
from service.projections.runner import Runner
from service.recovery.new_store import Charter
from service.store.database import archive
from service.store.database.connection import Change
from service.store.database.schema import metadata
from service.store.redis.keys import keys_of
from tests.forgery import Revived
from tests.world import ALONE, World, ok

_READS = {
    b"set": ("SORT", "ALPHA"),
    b"string": ("GET",),
    b"hash": ("HGETALL",),
    b"list": ("LRANGE", 0, -1),
    b"zset": ("ZRANGE", 0, -1, "WITHSCORES"),
    b"stream": ("XRANGE", "-", "+"),
}


def busy_world(connection, data_dir, clock, database_url):
    """Two shards in euros, all signed and not yet trimmed. A trim leaves five events in each.

    Each process caches the house and the checkpoints for a moment, as in production.
    """
    charter = Charter(shards=2, currency="EUR", decimals=2)
    stores = {"database_url": database_url, "keep_events": 5}
    world = World(connection, data_dir, clock, charter, **stores, **ALONE)
    world.accounts = {name: world.seat(name) for name in ("ada", "cy")}
    ada = world.accounts["ada"]
    assert [account.shard for account in world.accounts.values()] == [0, 1]
    world.first_bet = {"stake": 15, "client_seed": "a", "commitment": ada.now["commitment"]}
    ok(ada.post("/hands", "first-bet", **world.first_bet))
    ok(ada.cash_out())
    for number in range(3):
        for account in world.accounts.values():
            account.play()
            ok(world.operator.post(f"{account.path}/withdrawals", amount=1, reference=f"{number}"))
        clock.advance(hours=5)
    ok(world.ops.post("/v1/tables/tavern/pause", reason="a drill"))
    catch_up(world.casino)
    world.casino.checkpoints.sign()
    world.casino.sweeper.sweep_all()
    return world


def new_world(connection, data_dir, clock, database_url):
    return World(connection, data_dir, clock, database_url=database_url)


def frozen_world(connection, data_dir, _clock, database_url):
    """The store of tests/frozen, which has a clock of its own."""
    return Revived(connection, data_dir, database_url=database_url)


def deposit(casino, reference, player="ada"):
    return casino.players.execute(player, Deposited(1, reference, None), "staff:operator")


def lose_checkpoints(world):
    shutil.rmtree(world.settings.data_dir / "checkpoints", ignore_errors=True)
    world.casino.database.write([Change(delete(metadata.tables["checkpoints"]))])


def lose_database(world):
    lose_checkpoints(world)
    world.casino.database.write([Change(delete(table)) for table in metadata.tables.values()])


def displaced(world):
    return [row.event for row in world.casino.database.read(select(archive.DISPLACED))]


def answers(world):
    """What every route that reads the past says, in a process that has just started."""
    days, auditor = "from=2026-03-01&to=2026-03-09", world.fresh_api("auditor")
    paths = [
        "/v1/house",
        "/v1/tables",
        "/v1/audit/actions",
        "/v1/audit/findings",
        "/v1/checkpoints",
    ]
    paths += [f"/v1/reports/{name}?{days}" for name in ("reconciliation", "totals", "hands")]
    paths += ["/v1/reports/luck", "/v1/audit/shards", "/v1/audit/shards/0", "/v1/audit/shards/1"]
    paths += ["/v1/checkpoints/0/inclusion?position=2", "/v1/checkpoints/1/consistency?from=3"]
    for name in world.accounts:
        own = ["", "/hands", "/hands/1", "/hands/2/trace", "/hands/2/proof", "/proof", "/events"]
        own += ["/transfers", "/transfers?limit=2&after=3", "/transfers?reference=0"]
        paths += [f"/v1/players/{name}{path}" for path in (*own, f"/statement?{days}")]
        for hand in ok(auditor.get(f"/v1/players/{name}/hands"))["items"]:
            paths.append(f"/v1/audit/hands?commitment={hand['fairness']['commitment']}")
    found = {path: auditor.get(path) for path in paths}
    assert {path: a.text for path, a in found.items() if a.status_code != 200} == {}
    return {path: answer.text for path, answer in found.items()}


def in_redis(world):
    """How many events each stream holds."""
    shards = range(world.casino.log.shards)
    return world.connection.run([("XLEN", keys_of(shard).stream) for shard in shards])


def redis_contents(connection):
    """The log and its indexes, less each shard's build and the memory of commands just sent."""
    found = {}
    for key in (key for keys in connection.scan_keys("ft:[li]*") for key in keys):
        kind = connection.call("TYPE", key)
        read, *arguments = _READS[kind]
        value = connection.call(read, key, *arguments)
        brief = 0 < connection.call("TTL", key) <= 60
        unused = value in ([b"length", b"0", b"trimmed", b"0"], [b"trimmed", b"0", b"length", b"0"])
        if not (brief or unused or key.endswith((":build", ":database"))):
            found[key] = dict(zip(*[iter(value)] * 2, strict=True)) if kind == b"hash" else value
            if key.endswith(":heads"):
                found[key].setdefault(b"trimmed", b"0")
    return found


def read_models(casino):
    """Every row that the projections have derived."""
    tables = [table for each in casino.runner.projections.values() for table in each.tables]
    rows = {t.name: casino.database.read(select(t).order_by(*t.primary_key)) for t in tables}
    for name in [name for name in rows if name.endswith("_states")]:  # in JSON, 0 equals 0.0
        rows[name] = [(*key, json.loads(state)) for *key, state in rows[name]]
    rows["uses"] = [row[:-1] for row in rows["uses"]]  # `compared` is set by a later job
    return rows


def in_batches_of(size, casino):
    """A runner of the casino's projections that reads `size` events at a time."""
    epoch, projections = casino.house.current().epoch, casino.runner.projections.values()
    return Runner(casino.log, lambda: epoch, *projections, batch_size=size)
