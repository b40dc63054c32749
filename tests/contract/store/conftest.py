from contextlib import ExitStack, closing

import pytest
from msgspec.structs import replace

from service.bootstrap import open_casino
from tests.entropy import seeded
from tests.saved import SavedWorld


@pytest.fixture(scope="session")
def saved_worlds():
    return {}


@pytest.fixture
def copy_of(saved_worlds, connection, database, database_kind, tmp_path, clock):
    """Gives the World that `make` makes. Only the first test that asks for it runs `make`."""
    with ExitStack() as stack:

        def opened(make):
            if (key := (make, database_kind)) not in saved_worlds:
                with seeded(make.__name__):
                    original = make(connection, tmp_path / "original", clock, database)
                saved_worlds[key] = SavedWorld(original)
            world = saved_worlds[key].open(connection, tmp_path / "data", clock, database)
            return stack.enter_context(closing(world))

        yield opened


@pytest.fixture
def start(world):
    """Gives a process that has read nothing yet, with its own connections to the database."""
    with ExitStack() as stack:

        def started(**changes):
            casino = open_casino(replace(world.settings, **changes), world.connection, world.clock)
            stack.callback(casino.database.close)
            return casino

        yield started
