"""The two ways in which a shard passes to another server. The block runs at the worst moment."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

from redis.crc import key_slot

from ops.local.processes import LOOPBACK
from service.store.redis.keys import keys_of
from tests.chaos.layouts import Servers
from tests.chaos.nodes import Node
from tests.chaos.waiting import wait_for


@contextmanager
def failing_over(servers: Servers, primary: Node) -> Iterator[None]:
    """The replica is cut off during the block, and then promoted without what it missed."""
    replica = servers.replica_of(primary)
    replica.ask("CONFIG", "SET", "masterauth", "wrong")
    replica.ask("CLIENT", "KILL", "TYPE", "master")
    yield
    primary.kill()
    replica.ask("CONFIG", "SET", "masterauth", servers.site.password("replica"))
    wait_for("a failover", lambda: servers.has_promoted(replica))
    primary.start()


@contextmanager
def migrating(servers: Servers, shard: int, chance: random.Random) -> Iterator[None]:
    """The steps of `redis-cli --cluster reshard`. During the block, half the keys have moved."""
    slot, source = key_slot(keys_of(shard).stream.encode()), servers.owner(shard)
    primaries = servers.primaries()
    target = chance.choice([node for node in primaries if node is not source])
    source_id, target_id = source.ask("CLUSTER", "MYID"), target.ask("CLUSTER", "MYID")
    login = ("AUTH2", "admin", servers.site.password("admin"))

    def move(count: int) -> bool:
        keys = source.ask("CLUSTER", "GETKEYSINSLOT", slot, count)
        if keys:
            source.ask("MIGRATE", LOOPBACK, target.port, "", 0, 60_000, *login, "KEYS", *keys)
        return bool(keys)

    target.ask("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
    source.ask("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
    move(source.ask("CLUSTER", "COUNTKEYSINSLOT", slot) // 2)
    yield
    while move(1000):
        pass
    for node in dict.fromkeys([target, source, *primaries]):
        node.ask("CLUSTER", "SETSLOT", slot, "NODE", target_id)
