from functools import partial

import pytest

from tests.seamless import IN_EUROS, SeamlessAccount, with_wallet
from tests.world import ALONE, World


def in_euros(connection, data_dir, clock, database_url):
    return World(connection, data_dir, clock, IN_EUROS, database_url=database_url, **ALONE)


@pytest.fixture
def world(copy_of):
    with with_wallet(partial(copy_of, in_euros)) as joined:
        yield joined


@pytest.fixture
def wallet(world):
    return world.wallet


@pytest.fixture
def player(world):
    return SeamlessAccount(world)
