"""Every route, job and command, with no more rights than Redis's shipped users have.

Redis's ACL LOG records each refusal, also one that our code would have swallowed.
"""

import json
import re

import pytest
from click.testing import CliRunner

from ops.cli import main
from service.api.app import ROUTES
from service.clock import now
from tests.chaos.layouts import Single
from tests.seamless import SeamlessAccount, seamless_world
from tests.servers import connected, running
from tests.stack import ROOT
from tests.world import Api, ok

# A value for each field that a route requires, or for a path's variable.
VALUES = {"id": "ada", "n": 1, "shard": 0, "table": "tavern", "position": 1, "old": 1, "days": 1}
VALUES |= {"amount": 100, "reference": "r", "reason": "drill", "kind": "loss", "period": "day"}
VALUES |= {"stake": 15, "client_seed": "x", "commitment": "0" * 64, "row": 2}
VALUES |= {"player": "bob", "session": "s"}
# These reach the store only through the API, or not at all. test_recipe.py runs `serve` and `work`.
NOT_ON_REDIS = {"bots", "hands", "odds", "play", "replay", "verify", "wallet", "watch"}
NOT_ON_REDIS |= {"drill", "moved"}  # these work on a copy of the data folder
SERVERS = {"serve", "up", "work"}


@pytest.fixture
def servers(tmp_path):
    with running(Single, tmp_path) as started:
        yield started
        assert [node.ask("ACL", "LOG") for node in (*started.nodes, started.queue)] == [[], []]


def required(schema):
    return {
        name: VALUES.get(name, "x") for name, field in schema().fields.items() if field.required
    }


def call(world, route):
    role = next(role for role in ("operator", "ops", "auditor") if role in route.allow)
    path = re.sub(r"{(\w+)}", lambda variable: str(VALUES.get(variable[1], "x")), route.path)
    body = {"json": required(route.body)} if route.method == "POST" else {}
    if route.upload:
        body = {"data": f"date,reference,amount\n{now()[:10]},first-ada,50.00\n"}
    caller = Api(world.app, world.credentials[role])
    return caller.open(route.method, path, query_string=required(route.query), **body)


def test_every_route_and_job(servers, tmp_path):
    urls = {"redis_url": servers.url, "queue_url": servers.queue_url}
    with seamless_world(connected(servers), tmp_path / "data", now, **urls) as world:
        world.seat().play()
        SeamlessAccount(world).play()
        world.run_workers()
        answers = {f"{route.method} {route.path}": call(world, route) for route in ROUTES}
        assert {name: it.text for name, it in answers.items() if it.status_code >= 500} == {}
        ok(answers["GET /readyz"])
        world.run_workers()


def test_every_command(servers, tmp_path):
    store = {
        "DATA_DIR": tmp_path / "data",
        "REDIS_URL": servers.url,
        "QUEUE_URL": servers.queue_url,
    }
    variables, ran = {f"FORTUNES_TOWER_{name}": str(it) for name, it in store.items()}, set()

    def tower(*args):
        result = CliRunner().invoke(main, [*map(str, args), "--json"], env=variables)
        assert result.exit_code == 0, result.output
        ran.add(args[0])
        return json.loads(result.stdout)

    tower("init", "--shards", 2, "--currency", "EUR", "--decimals", 2)
    tower("tables", "apply", ROOT / "ops" / "deploy" / "tables-eur.toml")
    tower("brands", "apply", ROOT / "ops" / "deploy" / "brands-uk.toml")
    tower("keys", "issue", "lobby", "--role", "operator")
    tower("keys", "revoke", "lobby", "--with-tokens")
    for kind in ("seed", "log", "token"):
        tower("keys", "rotate", kind)
    tower("settings", "set", "idle-seconds", 60)
    tower("witnesses")
    tower("clock", "--accept")
    tower("rebuild")
    tower("refill")
    tower("randomness", "--decks", 10_000)
    tower("reconcile")
    tower("export", "--out", tmp_path / "backup")
    tower("restore", "--adopt")
    assert [it for it in tower("doctor")["concerns"] if it["check"] == "rights"] == []
    assert set(main.list_commands(None)) - NOT_ON_REDIS - SERVERS == ran
