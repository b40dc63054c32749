from collections import Counter
from contextlib import closing

import pytest
from hypothesis import settings

from tests.disks import temporary_folder
from tests.stack import Stack
from tests.world import StoppedClock, World

pytest_plugins = [
    "tests.databases",
    "tests.entropy",
    "tests.installs",
    "tests.saved",
    "tests.shared_redis",
    "tests.shortcuts",
]
pytest.register_assert_rewrite("tests.domain.given")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish(session):
    """pytest-xdist runs only one of the tests that share an id, and says nothing of the others."""
    ids = Counter(item.nodeid for item in session.items)
    if shared := [name for name, count in ids.items() if count > 1]:
        raise pytest.UsageError(f"Several tests have the id {shared[0]}.")


@pytest.fixture
def clock():
    return StoppedClock()


@pytest.fixture
def world(connection, database, tmp_path, clock):
    with closing(World(connection, tmp_path / "data", clock, database_url=database)) as opened:
        yield opened


@pytest.fixture(scope="session")
def stack():
    """A real demo that tests share. Use players of your own, and leave the house as it was."""
    with temporary_folder() as folder, Stack(folder / "data", "--demo") as running:
        yield running
