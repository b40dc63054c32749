"""Valkey 9's atomic slot migration, under the shipped users. Run it with that server on PATH."""

import re
import subprocess

import pytest
from redis.crc import key_slot

from ops.local.redis_program import find_server
from service.store.redis.keys import keys_of
from service.store.redis.safety import inspect_servers
from tests.chaos.layouts import Clustered
from tests.servers import at_last, running, world_on
from tests.stack import eventually
from tests.world import ok


def test_a_shard_moves_at_once_and_doctor_knows_the_users_that_cannot_do_it(tmp_path):
    version = subprocess.run([find_server()[1], "--version"], capture_output=True, text=True).stdout
    if not re.match(r"Valkey server v=(9|\d\d)\.", version):
        pytest.skip("only Valkey 9 and later migrate a slot at once")
    with running(Clustered, tmp_path) as servers:
        world = world_on(servers)
        ada = world.seat()
        hand, source = ada.play(), servers.owner(ada.shard)
        target = next(node for node in servers.primaries() if node is not source)
        assert inspect_servers(world.connection, world.settings.redis_url, servers.replicas) == []

        slot = key_slot(keys_of(ada.shard).stream.encode())
        to = ("NODE", target.ask("CLUSTER", "MYID"))
        source.ask("CLUSTER", "MIGRATESLOTS", "SLOTSRANGE", slot, slot, *to)
        at_last(ada.bet)
        eventually(lambda: b"success" in source.ask("CLUSTER", "GETSLOTMIGRATIONS")[0], 20)
        assert servers.owner(ada.shard) is target
        assert ok(at_last(lambda: ada.get("/hands/1"))) == hand

        target.ask(
            "ACL", "SETUSER", "replica", "resetkeys", "-@all", "+psync", "+replconf", "+ping"
        )
        (issue,) = inspect_servers(world.connection, world.settings.redis_url, servers.replicas)
        assert "replica may not run CLUSTER SYNCSLOTS, SELECT, XADD" in issue.detail
