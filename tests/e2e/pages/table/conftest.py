"""Each test has a casino of its own in this process, so it can pause a table or move the clock."""

from contextlib import ExitStack

import pytest

from service.recovery.new_store import Charter
from tests.e2e.pages.network import Network
from tests.e2e.pages.serving import served
from tests.e2e.pages.table.lobby import lobby
from tests.e2e.pages.table.visits import visit
from tests.seamless import seamless_world
from tests.world import World


@pytest.fixture
def open_casino(connection, tmp_path, clock):
    """Gives a World that is served at its `url`, through its `network`."""

    def opened(demo=False, currency="gold", decimals=0, **settings):
        charter = Charter(shards=1, demo=demo, currency=currency, decimals=decimals)
        world = World(connection, tmp_path / "data", clock, charter, **settings)
        world.network = Network(world.app)
        world.url = servers.enter_context(served(world.network))
        return world

    with ExitStack() as servers:
        yield opened


@pytest.fixture
def world(open_casino):
    return open_casino()


@pytest.fixture(scope="session")
def home():
    """The lobby's address. To a browser, localhost is another site than the game's 127.0.0.1."""
    with served(lobby) as url:
        yield url.replace("127.0.0.1", "localhost")


@pytest.fixture
def framed_world(connection, tmp_path, clock, home):
    """A World in euros with a wallet, whose table the lobby at `home` may frame."""
    settings = {"frame_origins": ("https://elsewhere.example", home)}
    with seamless_world(connection, tmp_path, clock, **settings) as world:
        world.network = Network(world.app)
        with served(world.network) as world.url:
            yield world


@pytest.fixture
def ada(world, tab):
    """A player at Ruby with a stack of 300 and a purse of 700, whose table is open in `tab`."""
    return visit(tab, world.seat(stack=300, gold=1000))
