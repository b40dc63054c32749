"""The faults. Each does its harm, holds it a while, and undoes it as an operator or an init system
would: it restarts what it killed. The product must do the rest."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from redis import OutOfMemoryError

from service.store.redis.keys import keys_of
from tests.chaos.database_faults import DATABASE_FAULTS, fail_over_in_trim
from tests.chaos.handovers import failing_over, migrating
from tests.chaos.nodes import Node, tear
from tests.chaos.scene import Scene
from tests.chaos.wallet_faults import WALLET_FAULTS

_WIPE = """
for _, pattern in ipairs(ARGV) do
  for _, key in ipairs(redis.call('KEYS', pattern)) do redis.call('UNLINK', key) end
end"""
_FORGE = """
local stored = redis.call('HGETALL', KEYS[1])
for n = 1, #stored, 2 do
  local forged = stored[n + 1]
  for _, field in ipairs(ARGV) do forged = string.gsub(forged, field, field .. '9') end
  redis.call('HSET', KEYS[1], stored[n], forged)
end"""
_BALLAST = b"x" * 65_536


def kill_api(scene: Scene) -> None:
    _restart_part(scene, scene.chance.choice(list(scene.product.ports)))


def kill_worker(scene: Scene) -> None:
    _restart_part(scene, scene.chance.choice(scene.product.workers))


def kill_redis(scene: Scene) -> None:
    _restart_node(scene, scene.some_primary())


def freeze_redis(scene: Scene) -> None:
    """Its links stay open. Where it has a replica, it wakes up to find itself deposed."""
    node = scene.some_primary()
    node.signal(signal.SIGSTOP)
    try:
        scene.hold(4)
    finally:
        node.signal(signal.SIGCONT)


def drop_replies(scene: Scene) -> None:
    with _proxies_set(scene, drop=0.1):
        scene.hold(1.5)


def delay_replies(scene: Scene) -> None:
    """Requests too, some for longer than the product waits: they arrive after their own retry."""
    with _proxies_set(scene, delay=0.02, longest_delay=3 * scene.plan.hold):
        scene.hold(2)


def tear_file(scene: Scene) -> None:
    """Cut the append-only file inside a script, repair it, and restart Redis twice.

    If a torn file is loaded as it is, only the second restart loses commands.
    """
    node = scene.some_primary()
    node.kill()
    tear(node.folder)
    scene.servers.repair(node)
    node.start()
    scene.recover()
    node.kill()
    node.start()


def fill_memory(scene: Scene) -> None:
    shard = scene.some_shard()
    node, room = scene.servers.owner(shard), 16 * len(_BALLAST)
    ballast = [f"ballast:{keys_of(shard).tag}:{n}" for n in range(200)]
    node.ask("CONFIG", "SET", "maxmemory", int(node.info()["used_memory"]) + room)
    with suppress(OutOfMemoryError):
        for key in ballast:
            node.ask("SET", key, _BALLAST)
    scene.hold()
    node.ask("CONFIG", "SET", "maxmemory", 0)
    node.ask("DEL", *ballast)


def wipe_queue(scene: Scene) -> None:
    scene.servers.queue.ask("EVAL", _WIPE, 0, "rq:*")


def wipe_indexes(scene: Scene) -> None:
    """The shard must refuse every command until `rebuild` has run."""
    shard = scene.some_shard()
    keys = keys_of(shard)
    scene.servers.owner(shard).ask("EVAL", _WIPE, 1, keys.stream, keys.derived)
    scene.hold()
    scene.run("rebuild", "--shard", shard)


def forge_snapshots(scene: Scene) -> None:
    """Raise each purse, stack and amount owed in a shard. `rebuild` then clears the findings."""
    shard, amounts = scene.some_shard(), ('"purse":', '"stack":', '"amount":')
    for _ in range(5):
        scene.servers.owner(shard).ask("EVAL", _FORGE, 1, keys_of(shard).snapshots, *amounts)
        scene.hold(0.4)
    # A process that has just met a forgery may record it during this first rebuild, and fail it.
    scene.product.command("rebuild", "--shard", shard)
    scene.run("rebuild", "--shard", shard)


def kill_replica(scene: Scene) -> None:
    _restart_node(scene, scene.servers.replica_of(scene.some_primary()))


def fail_over(scene: Scene) -> None:
    with failing_over(scene.servers, scene.some_primary()):
        scene.hold()


def migrate_slot(scene: Scene) -> None:
    """Some of a shard's keys stay on each of two primaries for a while."""
    with migrating(scene.servers, scene.some_shard(), scene.chance):
        scene.hold()


_ANYWHERE = (
    *(kill_api, kill_worker, kill_redis, freeze_redis, drop_replies, delay_replies),
    *(tear_file, fill_memory, wipe_queue, wipe_indexes, forge_snapshots),
)
_BY_LAYOUT = {
    "sentinel": (kill_replica, fail_over, fail_over_in_trim),
    "cluster": (kill_replica, fail_over, fail_over_in_trim, migrate_slot),
}


def faults_for(layout: str) -> dict[str, Callable[[Scene], None]]:
    possible = (*_ANYWHERE, *DATABASE_FAULTS, *WALLET_FAULTS, *_BY_LAYOUT.get(layout, ()))
    return {fault.__name__.replace("_", "-"): fault for fault in possible}


def _restart_part(scene: Scene, name: str) -> None:
    scene.product.kill(name)
    scene.product.start(name)


def _restart_node(scene: Scene, node: Node) -> None:
    node.kill()
    scene.hold(0.5)
    node.start()


@contextmanager
def _proxies_set(scene: Scene, **chances: float) -> Iterator[None]:
    proxies = scene.servers.proxies
    for proxy in proxies:
        vars(proxy).update(chances)
    try:
        yield
    finally:
        for proxy in proxies:
            vars(proxy).update(dict.fromkeys(chances, 0))
