from functools import partial

import pytest

from tests.saved import copy_of  # noqa: F401 - a fixture
from tests.seamless import IN_EUROS, SeamlessAccount, with_wallet
from tests.world import World


def in_euros(connection, data_dir, clock, database_url):
    """Each process caches the house for a moment, as in production."""
    return World(
        connection, data_dir, clock, IN_EUROS, database_url=database_url, house_seconds=0.02
    )


@pytest.fixture
def world(copy_of):  # noqa: F811
    with with_wallet(partial(copy_of, in_euros)) as joined:
        yield joined


@pytest.fixture
def wallet(world):
    return world.wallet


@pytest.fixture
def player(world):
    return SeamlessAccount(world)
