"""The client that openapi-python-client makes from /openapi.json reaches every route."""

import importlib
import inspect
import io
import subprocess
import sys

import httpx
import pytest

from service.api.app import ROUTES
from service.recovery.new_store import Charter
from tests.world import StoppedClock, World

PACKAGE = "generated_tower_client"


@pytest.fixture(scope="module")
def played(new_connection, tmp_path_factory):
    charter = Charter(shards=1, demo=True)
    world = World(new_connection(), tmp_path_factory.mktemp("data"), StoppedClock(), charter)
    ada = world.seat()
    world.hand = ada.play()
    ada.bet()  # only an open hand has odds
    world.run_workers()
    return world


@pytest.fixture(scope="module")
def generated(played, tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    (folder / "openapi.json").write_bytes(played.anyone.get("/openapi.json").data)
    (folder / "config.yml").write_text("post_hooks: []")  # formatting it would only take time
    options = f"--path openapi.json --config config.yml --meta none --output-path {PACKAGE}"
    argv = [sys.executable, "-m", "openapi_python_client", "generate", *options.split()]
    ran = subprocess.run([*argv, "--fail-on-warning"], cwd=folder, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield Generated(played)


class Generated:
    def __init__(self, world):
        self.world = world
        self.models, self.types = (self.module(name) for name in ("models", "types"))

    def module(self, name):
        return importlib.import_module(f"{PACKAGE}.{name}")

    def function(self, name):
        (route,) = (route for route in ROUTES if route.handler.__name__ == name)
        return self.module(f"api.{route.tag.lower().replace(' ', '_')}.{name}").sync_detailed

    def call(self, role, name, *path, **arguments):
        client = self.module("client").AuthenticatedClient(
            "http://tower.test",
            self.world.credentials[role],
            httpx_args={"transport": httpx.WSGITransport(self.world.app)},
            raise_on_unexpected_status=True,
        )
        with client:
            return self.function(name)(*path, client=client, **arguments)


def test_every_route_has_a_function_that_takes_its_body(generated):
    for route in ROUTES:
        parameters = inspect.signature(generated.function(route.handler.__name__)).parameters
        assert ("body" in parameters) == bool(route.upload or route.body_schema.fields), route.path


def test_every_answer_that_can_be_read_is_parsed_whole(generated, played):
    known = {"id": "ada", "n": 1, "table": "ruby", "shard": 0}
    needed = {
        "prove_inclusion": {"position": 1},
        "prove_consistency": {"from_": 1},
        "find_hands": {"commitment": played.hand["fairness"]["commitment"]},
    }
    for route in ROUTES:
        if route.method == "GET" and route.answer and known.keys() >= set(route.variables):
            known["n"] = 2 if route.path.endswith("/odds") else 1
            name, path = route.handler.__name__, [known[each] for each in route.variables]
            role = next(role for role in ("ops", "operator") if role in route.allow)
            answer = generated.call(role, name, *path, **needed.get(name, {}))
            assert answer.status_code == 200, route.path
            assert (
                answer.parsed.to_dict().keys()
                == httpx.Response(200, content=answer.content).json().keys()
            )


def test_a_hand_is_played_through_it(generated):
    def post(name, *path, **body):
        model = inspect.signature(generated.function(name)).parameters["body"].annotation
        return generated.call("operator", name, *path, body=model.from_dict(body)).parsed

    post("open_account", id="bob")
    post("deposit", "bob", amount=500, reference="first")
    commitment = post("buy_in", "bob", table="tavern", amount=100).player.commitment
    hand = post("bet", "bob", stake=15, client_seed="mine", commitment=commitment).hand
    assert (hand.number, hand.stake, len(hand.rows[0].cards)) == (1, 15, 2)


def test_it_downloads_a_shards_exact_bytes(generated, played):
    file = generated.call("auditor", "read_shard", 0).parsed
    assert file.payload.read().splitlines() == played.lines(0)


def test_it_uploads_a_statement(generated):
    lines = b"date,reference,player,type,amount\n2026-03-04,first-ada,ada,deposit,5000\n"
    file = generated.types.File(io.BytesIO(lines))
    assert generated.call("ops", "match_statement", body=file).parsed.matched == 1


def test_a_shard_is_json_lines_unless_bytes_are_asked_for(played):
    def served_as(accept):
        return played.auditor.open("GET", "/v1/audit/shards/0", {"Accept": accept}).mimetype

    assert served_as("*/*") == served_as("text/html") == "application/jsonl"
    assert served_as("application/octet-stream") == "application/octet-stream"
