"""A casino in euros whose players keep their money in a real HTTP wallet on loopback."""

import secrets
from contextlib import closing, contextmanager
from functools import partial

from service.domain.game.replay import replay_seeds
from service.recovery.new_store import Charter
from tests.faulty_wallet.server import FaultyWallet
from tests.stack import Stack, environment
from tests.world import Account, Api, World, ok

START = 10_000
IN_EUROS = Charter(shards=2, currency="EUR", decimals=2)


def seamless_world(connection, data_dir, clock, **settings):
    return with_wallet(partial(World, connection, data_dir, clock, IN_EUROS), **settings)


@contextmanager
def with_wallet(open_world, **settings):
    """A World with a `wallet`, which must have met no breach of its contract by the end."""
    with FaultyWallet(START) as wallet:
        world = open_world(**{"wallet_url": wallet.url, "wallet_secret": wallet.secret} | settings)
        world.wallet = wallet
        with closing(world), closing(world.casino.wallets):
            yield world
        assert wallet.accounts.violations == []


def seamless_stack(data_dir, wallet, *options):
    """A real `up` in euros, joined to this wallet."""
    joined = ("--currency", "EUR", "--decimals", "2", "--wallet-url", wallet.url)
    secret = environment(FORTUNES_TOWER_WALLET_SECRET=wallet.secret)
    return Stack(data_dir, *joined, *options, env=secret)


def open_hand(operator, player_id):
    """A new player's first hand, through a Stack's client."""
    operator.post("/v1/sessions", player=player_id, wallet="seamless", session="sitting")
    path = f"/v1/players/{player_id}"
    seeds = {"client_seed": secrets.token_hex(8), "commitment": operator.get(path)["commitment"]}
    return operator.post(f"{path}/hands", table="ruby", stake=15, **seeds)["hand"]


class SeamlessAccount(Account):
    """A player launched with the session `sitting-{id}`, who bets at ruby."""

    def __init__(self, world, player_id="brand:42"):
        super().__init__(world, player_id)

    def renew_token(self, session=None):
        body = {"player": self.id, "wallet": "seamless", "session": session or f"sitting-{self.id}"}
        self.token = ok(self.world.operator.post("/v1/sessions", **body))["token"]
        self.api = Api(self.world.app, self.token)

    @property
    def balance(self):
        """At the wallet."""
        return self.world.wallet.accounts.balances[self.id]

    def bet_body(self, stake=15, client_seed=None):
        seeds = {"client_seed": client_seed or secrets.token_hex(8)}
        return {"table": "ruby", "stake": stake, "commitment": self.state.seed.commitment, **seeds}

    def bet(self, stake=15, client_seed=None, key=None):
        return self.post("/hands", key, **self.bet_body(stake, client_seed))

    def seed_for(self, wanted):
        terms, nonce = self.world.casino.house.current().table("ruby").terms, self.state.seed.hand
        seeds, server_seed = (f"{nonce}-{number}" for number in range(10**6)), self.server_seed()
        return next(s for s in seeds if wanted(replay_seeds(terms, 15, server_seed, s, nonce)))
