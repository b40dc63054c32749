import pytest

from tests.seamless import SeamlessAccount, seamless_world


@pytest.fixture
def world(connection, database, tmp_path, clock):
    with seamless_world(connection, tmp_path / "data", clock, database_url=database) as joined:
        yield joined


@pytest.fixture
def wallet(world):
    return world.wallet


@pytest.fixture
def player(world):
    return SeamlessAccount(world)
