"""Each test has a casino of its own in this process: a demo in euros, at the real time."""

import pytest

from service.clock import now
from service.recovery.new_store import Charter
from tests.e2e.pages.network import Network
from tests.e2e.pages.ops.desks import sign_in
from tests.e2e.pages.serving import served
from tests.world import StoppedClock, World


@pytest.fixture
def clock():
    return StoppedClock(now())


@pytest.fixture
def world(connection, tmp_path, clock):
    charter = Charter(shards=1, demo=True, currency="EUR", decimals=2)
    world = World(connection, tmp_path / "data", clock, charter)
    world.network = Network(world.app)
    with served(world.network) as world.url:
        yield world


@pytest.fixture
def desk(world, tab):
    """Opens the dashboard at a view, as ops, once the workers have caught up."""
    yield lambda **view: sign_in(tab, world, **view)
    tab.goto("about:blank")  # or it would go on refreshing


@pytest.fixture
def timed_desk(world, page):
    """The same, in a page whose clock the test moves."""
    page.clock.install()
    return lambda **view: sign_in(page, world, **view)
