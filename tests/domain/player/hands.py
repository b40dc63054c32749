"""Ada's first hand at the ruby table. Her client seed chooses its cards."""

from msgspec.structs import asdict

from service.domain.events.player import RowDealt
from service.domain.game.replay import replay_seeds
from service.domain.player.commands import Bet, Deal
from tests.domain.given import OPENED, RUBY, SEATED, given, server_seed

FIRST_SEED = OPENED[-1]


def bet(stake=15, client_seed="any"):
    return Bet(stake, client_seed, FIRST_SEED.commitment)


def seed_for(wanted):
    """A client seed whose whole tower satisfies `wanted`."""
    return next(seed for seed in map(str, range(10**5)) if wanted(_tower(seed, 15)))


def rows_of(client_seed, stake=15):
    """The rows as a stranger works them out from the seeds."""
    return [RowDealt(**asdict(row), hand=1) for row in _tower(client_seed, stake).rows]


def dealt_to(row, client_seed, stake=15):
    ada = given(*SEATED).when(bet(stake, client_seed)).accepted()
    for number in range(3, row + 1):
        ada = ada.when(Deal(1, number)).accepted()
    return ada


def _tower(client_seed, stake):
    return replay_seeds(RUBY.terms, stake, server_seed(FIRST_SEED), client_seed, 1)
