from contextlib import closing

import fakeredis
import pytest
import redis
from hypothesis import settings

from ops.local.folder import DataFolder
from ops.local.redis_server import LocalRedis
from service.settings import Settings
from service.store.redis.connection import Connection, connect
from service.store.redis.transport.server import Server
from tests.stack import Stack
from tests.world import StoppedClock, World

pytest_plugins = ["tests.databases", "tests.entropy", "tests.installs", "tests.shortcuts"]
pytest.register_assert_rewrite("tests.domain.given")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    folder = DataFolder(tmp_path_factory.mktemp("redis"))
    with folder.locked() as lock:
        server = LocalRedis(folder, lock)
        process = server.start()
        yield server.url
        process.stop()


@pytest.fixture
def connection(request, tmp_path):
    """An empty Redis: fakeredis, unless the test is marked `on_real`."""
    if not request.node.get_closest_marker("on_real"):
        opened = fake_connection()
    else:
        url = request.getfixturevalue("redis_url")
        with closing(redis.Redis.from_url(url)) as client:
            client.flushall()
        opened = connect(Settings(data_dir=tmp_path, redis_url=url))
    with closing(opened):
        yield opened


def fake_connection():
    fake = fakeredis.FakeRedis(server=fakeredis.FakeServer(), protocol=2)
    pool = fake.connection_pool
    return Connection(Server({"connection_class": pool.connection_class, **pool.connection_kwargs}))


@pytest.fixture
def clock():
    return StoppedClock()


@pytest.fixture
def world(connection, database, tmp_path, clock):
    with closing(World(connection, tmp_path / "data", clock, database_url=database)) as opened:
        yield opened


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """A real demo that tests share. Use players of your own, and leave the house as it was."""
    with Stack(tmp_path_factory.mktemp("stack") / "data", "--demo") as running:
        yield running
