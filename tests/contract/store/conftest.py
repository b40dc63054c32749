from contextlib import ExitStack

import pytest
from msgspec.structs import replace

from service.bootstrap import open_casino
from tests.contract.store.stores import new_world


@pytest.fixture
def world(copy_of):
    return copy_of(new_world)


@pytest.fixture
def start(world):
    """Gives a process that has read nothing yet, with its own connections to the database."""
    with ExitStack() as stack:

        def started(**changes):
            casino = open_casino(replace(world.settings, **changes), world.connection, world.clock)
            stack.callback(casino.database.close)
            return casino

        yield started
