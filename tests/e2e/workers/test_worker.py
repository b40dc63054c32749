"""A worker process, and trouble with the Redis under it."""

import os
import signal

import pytest

from service.clock import now
from tests.chaos.layouts import Single
from tests.servers import running, world_on
from tests.stack import eventually, start_command
from tests.world import ok


@pytest.fixture
def servers(tmp_path):
    with running(Single, tmp_path) as started:
        yield started


def test_a_worker_outlasts_the_loss_of_either_redis_and_a_full_queue(servers):
    world, log = world_on(servers, clock=now), servers.site.folder / "worker.log"
    urls = ["--redis-url", servers.url, "--queue-url", servers.queue_url]
    worker = start_command(log, "work", "--data-dir", world.settings.data_dir, *urls)
    servers.site.cleanup.callback(worker.stop)
    ada = world.seat()

    def verifies_a_new_hand():
        path = f"/hands/{ada.play()['number']}"
        eventually(lambda: ok(ada.get(path))["verification"] == "verified")

    def complains():
        seen = log.read_text().count('"error"')
        eventually(lambda: log.read_text().count('"error"') > seen + 1)

    verifies_a_new_hand()
    for node in (*servers.nodes, servers.queue):
        node.kill()
        complains()
        node.start()
        verifies_a_new_hand()
    servers.queue.ask("CONFIG", "SET", "maxmemory", 1)
    eventually(lambda: "quitting" in log.read_text())
    servers.queue.ask("CONFIG", "SET", "maxmemory", 0)
    verifies_a_new_hand()

    os.kill(worker.pid, signal.SIGTERM)
    eventually(lambda: not worker.alive)
