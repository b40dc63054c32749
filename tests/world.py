"""A whole casino inside the test's process, reached through its real API."""

import secrets
from datetime import timedelta
from functools import cache

import jsonschema_rs
import msgspec
from werkzeug.exceptions import HTTPException

from ops.local.folder import DataFolder
from service.api.app import ROUTES, create_app
from service.api.openapi.document import describe
from service.bootstrap import open_casino
from service.clock import later
from service.domain.game.replay import replay_seeds
from service.domain.player.dealer import Dealer
from service.log.envelope import history_of
from service.recovery.new_store import Charter, found, new_keyring
from service.settings import Settings
from service.store.files.shipped_tables import shipped_tables
from service.store.redis.keys import keys_of
from tests.databases import with_empty_tables
from workers.jobs import CASINO, JOBS
from workers.payouts import payout_tasks

# A World reads the house again at every use, to see what other processes did. A test with only one
# process can spare it that, with this setting.
ALONE = {"house_seconds": 0.02}

_openapi = cache(lambda: describe(ROUTES))


@cache
def described(name):
    """A validator of what /openapi.json says of the component `name`."""
    schema = {"$ref": f"#/components/schemas/{name}", "components": _openapi()["components"]}
    return jsonschema_rs.validator_for(schema, validate_formats=True)


@cache
def _answers():
    """The component that each route answers with, by its operationId."""
    return {
        operation["operationId"]: content["schema"]["$ref"].rpartition("/")[2]
        for path in _openapi()["paths"].values()
        for operation in path.values()
        for response in operation["responses"].values()
        if (content := response.get("content", {}).get("application/json"))
    }


class StoppedClock:
    def __init__(self, now="2026-03-04T12:00:00.000Z"):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now = later(self.now, timedelta(**span))


class Api:
    """One caller. Every JSON answer is held to its route's schema."""

    def __init__(self, app, secret=None):
        self.client, self.urls = app.test_client(use_cookies=False), app.url_map.bind("")
        self.headers = {"Authorization": f"Bearer {secret}"} if secret else {}

    def get(self, path, **query):
        return self.open("GET", path, query_string=query or None)

    def post(self, path, key=None, **body):
        return self.open("POST", path, {"Idempotency-Key": key} if key else {}, json=body)

    def open(self, method, path, headers=None, **request):
        headers = self.headers | (headers or {})
        answer = self.client.open(path, method=method, headers=headers, **request)
        if answer.status_code >= 400:
            assert answer.mimetype == "application/problem+json"
            described("Problem").validate(answer.json)
        elif answer.is_json and (schema := self._schema(method, path)):
            described(schema).validate(answer.json)
        return answer

    def _schema(self, method, path):
        try:
            return _answers().get(self.urls.match(path.partition("?")[0], method)[0])
        except HTTPException:
            return None


def ok(answer):
    assert answer.status_code < 300, answer.text
    return answer.json


def refusal(answer):
    return answer.status_code, answer.json.get("code")


class World:
    def __init__(self, connection, data_dir, clock, charter=None, **settings):
        self.clock, self.connection = clock, connection
        usual = {"redis_url": "", "house_seconds": 0, "rate_limit": 10**6}
        self.settings = with_empty_tables(Settings(data_dir=data_dir, **usual | settings))
        self.casino = open_casino(self.settings, connection, clock)
        keyring = new_keyring()
        self.casino.vault.save(keyring)
        charter = charter or Charter(shards=4)
        command, self.credentials = found(charter, keyring, shipped_tables())
        self.casino.house.execute(command, "system:init")
        self.casino.attachment.attach()
        self._serve()

    def _serve(self):
        self.app = create_app(self.casino)
        self.anyone = Api(self.app)
        self.operator, self.auditor, self.ops = (
            Api(self.app, self.credentials[role]) for role in ("operator", "auditor", "ops")
        )

    def another_process(self, **changes):
        """A casino on the same Redis, with caches of its own."""
        settings = msgspec.structs.replace(self.settings, **changes)
        return open_casino(settings, self.connection, self.clock, database=self.casino.database)

    def fresh_api(self, role):
        """A staff key at a server that has just started."""
        return Api(create_app(self.another_process()), self.credentials[role])

    def sign_in_again(self):
        """After a restore: a new process, and the new staff keys."""
        self.credentials = DataFolder(self.settings.data_dir).credentials()
        self.restart()

    def restart(self, **changes):
        self.casino = self.another_process(**changes)
        self.settings = self.casino.settings
        self._serve()

    def close(self):
        self.casino.database.close()

    def open(self, player_id="ada", gold=5000):
        ok(self.operator.post("/v1/players", id=player_id))
        if gold:
            reference = f"first-{player_id}"
            path = f"/v1/players/{player_id}/deposits"
            ok(self.operator.post(path, amount=gold, reference=reference))
        return Account(self, player_id)

    def seat(self, player_id="ada", table="ruby", stack=2000, gold=5000):
        account = self.open(player_id, gold)
        ok(account.post("/buy-ins", table=table, amount=stack))
        return account

    def run_payouts(self):
        for task, _ in payout_tasks(self.casino).values():
            while task():
                pass

    def run_workers(self):
        """The payouts, and each job that is due in the schedule's order. Again, if they wrote."""
        CASINO.set(self.casino)
        for _ in range(2):
            self.run_payouts()
            for entry in JOBS.values():
                for arguments in entry.plan(self.casino, 1):
                    entry.job(**arguments)
            if not self.casino.runner.behind():
                break

    def lines(self, shard):
        return [raw for page in self.casino.log.pages(shard) for _, raw in page]

    def whole_log(self):
        return [raw for shard in range(self.casino.log.shards) for raw in self.lines(shard)]

    def overwrite(self, shard, lines):
        """Do what no code of ours can: replace a shard's events, as a holder of the secrets."""
        self.connection.call("DEL", keys_of(shard).stream)
        self.casino.log.streams.load(shard, 0, lines)


class Account:
    """A player, acting with their own token."""

    def __init__(self, world, player_id):
        self.world, self.id, self.path = world, player_id, f"/v1/players/{player_id}"
        self.shard = world.casino.log.keys(history_of(player_id)).shard
        self.renew_token()

    def renew_token(self):
        self.token = ok(self.world.operator.post(f"{self.path}/tokens"))["token"]
        self.api = Api(self.world.app, self.token)

    def get(self, path="", **query):
        return self.api.get(self.path + path, **query)

    def post(self, path, key=None, **body):
        return self.api.post(self.path + path, key, **body)

    @property
    def now(self):
        return ok(self.world.operator.get(self.path))

    @property
    def state(self):
        """The player as the domain holds them: cheaper than `now`, which takes a request."""
        return self.world.casino.players.get(self.id)[0]

    def bet(self, stake=15, client_seed=None, key=None):
        client_seed = client_seed or secrets.token_hex(8)
        seeds = {"client_seed": client_seed, "commitment": self.state.seed.commitment}
        return self.post("/hands", key, stake=stake, **seeds)

    def deal(self, key=None):
        hand = self.state.open_hand
        return self.post(f"/hands/{hand.number}/deal", key, row=hand.rows[-1].row + 1)

    def cash_out(self, key=None):
        hand = self.state.open_hand
        return self.post(f"/hands/{hand.number}/cash-out", key, row=hand.rows[-1].row)

    def play(self, stake=15, stop_at=4, client_seed=None):
        """One whole hand."""
        hand = ok(self.bet(stake, client_seed))["hand"]
        while hand["status"] == "open":
            hand = ok(self.deal() if hand["rows"][-1]["row"] < stop_at else self.cash_out())["hand"]
        return hand

    def server_seed(self):
        """The seed still unrevealed, which only the house can know."""
        casino = self.world.casino
        dealer = Dealer(casino.house.current(), casino.clock(), casino.vault.seed_key, str)
        return dealer.server_seed(self.state.seed)

    def seed_for(self, wanted):
        """A client seed whose whole tower satisfies `wanted`."""
        player, server_seed = self.state, self.server_seed()
        terms = self.world.casino.house.current().table(player.table).terms
        nonce = player.hands_played + 1
        seeds = (f"{nonce}-{number}" for number in range(10**6))
        return next(s for s in seeds if wanted(replay_seeds(terms, 15, server_seed, s, nonce)))

    def lucky_seed(self):
        """A client seed under which no row falls."""
        return self.seed_for(lambda tower: tower.outcome != "misfortune")
