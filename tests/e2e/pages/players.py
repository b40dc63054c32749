"""Players on a real `up`, with the two powers of a crooked house: to see a seed, and to overpay."""

import secrets
from contextlib import closing, contextmanager
from itertools import count

from service.bootstrap import open_casino
from service.domain.game.replay import replay_seeds
from service.domain.player.dealer import Dealer
from service.settings import Settings
from tests.plant import overpaid_cash_out

MARKUP = '<img src=x onerror="alert(1)"> é'


class Player:
    """A new player with 1,000 gold, 300 of it at a table unless `table` is None."""

    def __init__(self, stack, table="ruby"):
        self.stack, self.id = stack, f"web-{secrets.token_hex(4)}"
        self.path, self.operator = f"/v1/players/{self.id}", stack.client("operator")
        self.operator.post("/v1/players", id=self.id)
        self.post("/deposits", amount=1000, reference=self.id)
        self.token = self.post("/tokens")["token"]
        self.link = f"{stack.url}/#token={self.token}"
        if table:
            self.post("/buy-ins", table=table, amount=300)

    @property
    def now(self):
        return self.operator.get(self.path)

    def post(self, route, **body):
        return self.operator.post(self.path + route, **body)

    def bet(self, client_seed="any"):
        wager = {"stake": 15, "client_seed": client_seed, "commitment": self.now["commitment"]}
        return self.post("/hands", **wager)["hand"]

    def play(self, client_seed="any"):
        """One hand, cashed out at row 2."""
        return self.post(f"/hands/{self.bet(client_seed)['number']}/cash-out", row=2)["hand"]

    def seed_for(self, wanted):
        """A client seed under which the next hand's whole tower satisfies `wanted`."""
        with self._casino() as casino:
            house, (player, _) = casino.house.current(), casino.players.get(self.id)
            dealer = Dealer(house, casino.clock(), casino.vault.seed_key, str)
            server_seed = dealer.server_seed(player.seed)
        terms, nonce = house.table(player.table).terms, player.hands_played + 1
        seeds = map(str, count())
        return next(s for s in seeds if wanted(replay_seeds(terms, 15, server_seed, s, nonce)))

    def play_overpaid(self, extra):
        """One hand that enters the log, well chained, with more paid than its cards earn."""
        number = self.bet()["number"]
        with self._casino() as casino:
            overpaid_cash_out(casino, self.id, extra)
        return self.operator.get(f"{self.path}/hands/{number}")

    @contextmanager
    def _casino(self):
        redis_url = self.stack.credentials["redis_url"]
        casino = open_casino(Settings(data_dir=self.stack.data_dir, redis_url=redis_url))
        with closing(casino.log.connection):
            yield casino
