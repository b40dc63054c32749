"""The Redis servers that the tests of one pytest process share."""

from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path

import pytest

from ops.local.folder import DataFolder
from ops.local.processes import LOOPBACK, Process, free_port
from ops.local.redis_program import find_server
from ops.local.redis_server import LocalRedis
from service.settings import Settings
from service.store.redis.connection import connect
from tests.disks import temporary_folder

_DATABASES = 4096  # more than there are tests


@pytest.fixture(scope="session")
def redis_url():
    """A Redis that syncs every write, as the commands insist that it does."""
    with temporary_folder() as path, DataFolder(path).locked() as lock:
        server = LocalRedis(DataFolder(path), lock)
        process = server.start()
        yield server.url
        process.stop()


@pytest.fixture(scope="session")
def new_connection(tmp_path_factory):
    """A function that connects to a database not yet used, in a Redis that saves nothing."""
    folder, port = tmp_path_factory.mktemp("redis-in-memory"), free_port()
    options = ["--bind", LOOPBACK, "--port", str(port), "--dir", folder, "--save", ""]
    process = Process([find_server()[1], *options, "--databases", str(_DATABASES)], folder / "log")
    process.wait_until(lambda: "Ready to accept" in process.log.read_text(), 60)
    numbers = count()
    with ExitStack() as opened:
        yield lambda: opened.enter_context(_emptied(f"redis://{LOOPBACK}:{port}/{next(numbers)}"))
    process.stop()


@pytest.fixture
def connection(request):
    """An empty Redis. For a test that asks for `redis_url`, it is that one."""
    if "redis_url" in request.fixturenames:
        opened = _emptied(request.getfixturevalue("redis_url"))
    else:
        opened = closing(request.getfixturevalue("new_connection")())
    with opened as empty:
        yield empty


def _emptied(url):
    opened = connect(Settings(data_dir=Path(), redis_url=url))
    opened.topology.ask("FLUSHDB")
    return closing(opened)
