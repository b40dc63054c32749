"""Faults of the two stores: of the archiver, the trimming, the database and the whole of Redis."""

from collections.abc import Callable
from contextlib import closing

from ops.client.api import Client
from service.store.database import archive, cursors
from tests.chaos.handovers import failing_over
from tests.chaos.scene import Scene
from tests.chaos.waiting import wait_for

_CATCH_UP_SECONDS = 600


def kill_archiver(scene: Scene) -> None:
    """Every worker, at a random moment of a job that archives, signs or trims."""
    product = scene.product
    wait_for("a job to start", lambda: _is_running(scene, b"project", b"sign", b"trim"))
    scene.hold(scene.chance.uniform(0, 0.1))
    for worker in product.workers:
        product.kill(worker)
    scene.servers.queue.ask("DEL", "rq:wip:fortunes-tower")  # forget the jobs just killed
    product.start(*product.workers)


def database_away(scene: Scene) -> None:
    with scene.database.away():
        _play_goes_on(scene)


def database_full(scene: Scene) -> None:
    with scene.database.full(scene.product.pids(scene.product.workers)):
        _play_goes_on(scene)


def rebuild_in_play(scene: Scene) -> None:
    scene.run("rebuild", "--shard", scene.some_shard())


def wipe_read_models(scene: Scene) -> None:
    """Delete a shard's read models. Workers must derive them again while play and trims go on."""
    casino = scene.casino
    casino.database.write(casino.runner.starting_over([scene.some_shard()]))


def damage_database(scene: Scene) -> None:
    """A block that is next to be trimmed goes bad. It must stay in Redis, for `refill` to copy."""
    product, casino, shard = scene.product, scene.casino, scene.some_shard()
    damaged = 0
    while not damaged:
        _await(scene, lambda: _archived(scene, shard) > _trimmed(scene, shard) + 3 * archive.BLOCK)
        for worker in product.workers:
            product.kill(worker)
        block = _trimmed(scene, shard) // archive.BLOCK + 1
        if _archived(scene, shard) > (end := (block + 1) * archive.BLOCK):
            lines = archive.lines_between(casino.database, shard, end - archive.BLOCK + 1, end)
            casino.database.write([archive.saved(shard, [(n, raw + b" ") for n, raw in lines])])
            damaged = end
        product.start(*product.workers)
    _await(scene, lambda: _archived(scene, shard) > damaged + 2 * scene.plan.keep_events)
    scene.hold(3)
    scene.run("refill")
    scene.run("rebuild", "--shard", shard)  # which discards the scrub's finding


def old_database(scene: Scene) -> None:
    """Put back a database backup that ends before Redis's oldest event, then `refill` it."""
    product, folder = scene.product, scene.product.folder.path
    scene.database.back_up(backup := folder / "database.backup")
    reach = _archived(scene, shard := scene.some_shard())
    _await(scene, lambda: _trimmed(scene, shard) > reach)
    product.stop()
    scene.run("export", "--out", export := folder / f"export-{scene.casino.house.current().epoch}")
    scene.database.go_back(backup)
    if "database lacks it" not in product.command("doctor").stdout:
        scene.clients.complain("database", "`doctor` did not notice the old database.")
    scene.run("refill", export)
    product.start(*product.ports, *product.workers)
    backup.unlink()


def empty_redis(scene: Scene) -> None:
    """Redis loses everything once the archive has it all, and is restored from the database."""
    product = scene.product
    with scene.clients.waiting_for_new_keys(lambda: product.folder.credentials()["operator"]):
        product.stop()
        wait_for("the wallet to fall quiet", lambda: not scene.wallet.at_once)
        scene.casino.runner.catch_up([archive.NAME])
        for node in scene.servers.primaries():
            node.ask("FLUSHALL")
        scene.run("restore", "--from-database")
        product.start(*product.ports, *product.workers)
        with closing(Client(product.url, product.folder.credentials()["ops"])) as ops:
            ops.post("/v1/house/resume", reason="chaos")


def fail_over_in_trim(scene: Scene) -> None:
    """The primary dies while a job is trimming its shards."""
    primary = scene.some_primary()
    _await(scene, lambda: _is_running(scene, b"trim"))
    with failing_over(scene.servers, primary):
        pass


DATABASE_FAULTS = (
    *(kill_archiver, database_away, database_full, rebuild_in_play, wipe_read_models),
    *(damage_database, old_database, empty_redis),
)


def _play_goes_on(scene: Scene) -> None:
    scene.hold(4)
    scene.clients.reached.clear()
    shards = {("shard", shard) for shard in range(scene.plan.shards)}
    wait_for("play without the database", lambda: scene.clients.reached >= shards)


def _is_running(scene: Scene, *jobs: bytes) -> bool:
    started = scene.servers.queue.ask("ZRANGE", "rq:wip:fortunes-tower", 0, -1)
    return any(job_id.startswith(jobs) for job_id in started)


def _archived(scene: Scene, shard: int) -> int:
    return cursors.positions(scene.casino.database, archive.NAME)[shard]


def _trimmed(scene: Scene, shard: int) -> int:
    return scene.casino.log.streams.marks([shard])[0].trimmed


def _await(scene: Scene, check: Callable[[], bool]) -> None:
    """Play at full speed until it holds."""
    scene.clients.easy = False
    wait_for("the workers to get on", check, _CATCH_UP_SECONDS)
