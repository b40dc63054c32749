"""A worker process, and trouble with the Redis under it."""

import os
import pickle
import signal
import threading
import zlib
from contextlib import closing

import pytest
from msgspec.structs import replace

from ops.chaos.layouts import Single
from ops.local.processes import OWN_COMMAND, Process
from tests.servers import running, world_on
from tests.stack import environment, eventually
from tests.world import ok
from workers.queue import connect_queue
from workers.schedule import Schedule
from workers.tasks import Task
from workers.worker import TaskWorker, task_queue


@pytest.fixture
def servers(tmp_path):
    with running(Single, tmp_path) as started:
        yield started


@pytest.fixture
def queue_redis(world, redis_url):
    with closing(connect_queue(replace(world.settings, redis_url=redis_url))) as client:
        client.flushall()
        yield client


def drain(queue):
    """RQ takes over the process's signals, so they are put back."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    TaskWorker(queue, threading.Event()).work(burst=True, logging_level="CRITICAL")
    for number, handler in handlers.items():
        signal.signal(number, handler)


def test_a_worker_outlasts_the_loss_of_either_redis_and_a_full_queue(servers):
    world, log = world_on(servers), servers.site.folder / "worker.log"
    urls = ["--redis-url", servers.url, "--queue-url", servers.queue_url]
    argv = [*OWN_COMMAND, "work", "--data-dir", world.settings.data_dir, *urls]
    worker = Process([*argv, "--idle-seconds", str(10**8)], log, environment())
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


def test_a_killed_worker_s_job_holds_up_no_other(queue_redis):
    runs = []
    tasks = [Task("count", lambda: runs.append(1), every=1)]
    queue = task_queue(queue_redis, tasks)
    schedule = Schedule(queue, tasks)
    schedule.tick(0)
    killed = TaskWorker(queue, threading.Event())
    job, _ = killed.dequeue_job_and_maintain_ttl(None)
    killed.prepare_execution(job)
    killed.prepare_job_execution(job)

    schedule.tick(1)
    drain(queue)
    assert (job.get_status(), runs) == ("started", [1])


def test_neither_a_callback_nor_a_pickle_in_the_queue_is_run(queue_redis, tmp_path):
    class Planted:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    runs = []
    queue = task_queue(queue_redis, [Task("count", lambda: runs.append(1), every=1)])
    hooked, pickled = queue.enqueue("count"), queue.enqueue("count")
    queue_redis.hset(hooked.key, "success_callback_name", "no_such_module.run")
    queue_redis.hset(pickled.key, "data", zlib.compress(pickle.dumps(Planted())))
    drain(queue)
    assert (hooked.get_status(), runs, (tmp_path / "ran").exists()) == ("finished", [1], False)
    assert queue.failed_job_registry.get_job_ids() == [pickled.id]
