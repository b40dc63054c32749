"""Schemathesis sends what the OpenAPI file allows, and what it forbids, to every route."""

import json

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, settings
from schemathesis.checks import not_a_server_error
from schemathesis.pytest.lazy import get_all_tests
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from service.api.app import ROUTES
from service.api.openapi.document import describe
from service.recovery.new_store import Charter
from tests.stack import ROOT
from tests.world import StoppedClock, World

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
SAMPLE = settings(
    max_examples=10, phases=[Phase.explicit, Phase.generate], suppress_health_check=HealthCheck
)
KNOWN = {"id": "ada", "n": 1, "table": "tavern", "shard": 0}

# A method that a route does not have is no part of its description, so none is tried.
CONFIG = schemathesis.Config.from_dict({"phases": {"coverage": {"unexpected-methods": []}}})


@pytest.fixture(scope="module")
def api():
    return schemathesis.openapi.from_dict(describe(ROUTES), config=CONFIG)


@pytest.fixture(scope="module")
def played(new_connection, tmp_path_factory):
    charter = Charter(shards=2, demo=True)
    folder = tmp_path_factory.mktemp("data")
    world = World(new_connection(), folder, StoppedClock(), charter, house_seconds=0.5)
    world.seat().play()
    world.run_workers()
    return world


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: f"{route.method} {route.path}")
def test_no_input_gives_a_500_or_an_answer_that_is_not_described(api, played, route):
    """Schemathesis's own plugin would build every route's cases in each pytest process."""
    role = next(role for role in ("ops", "operator", "auditor") if role in route.allow)
    headers, sent = {"Authorization": f"Bearer {played.credentials[role]}"}, []

    def send(case):
        sent.append(case.call_and_validate(app=played.app, headers=headers, checks=CHECKS))
        if case.path_parameters:
            case.path_parameters = {name: KNOWN.get(name, "x") for name in case.path_parameters}
            case.call_and_validate(app=played.app, headers=headers, checks=CHECKS)

    only_this = api.include(method=route.method, path=route.path)
    (built,) = get_all_tests(schema=only_this, test_func=send, settings=SAMPLE, given_kwargs={})
    _, send_every_case = built.ok()
    send_every_case()
    assert sent


def test_the_description_is_valid_openapi_and_browsable_offline(api, world):
    api.validate()
    assert world.anyone.get("/openapi.json").json["openapi"] == "3.1.0"
    page = world.anyone.get("/docs")
    assert (page.status_code, "/docs/swagger-ui-bundle.js" in page.text) == (200, True)


def test_each_released_component_is_described_as_it_was(api):
    """Some answers are the core's own structs, so a change there could reach users unnoticed."""
    lines = (ROOT / "tests/frozen/components.jsonl").read_text().splitlines()
    released, now = dict(map(json.loads, lines)), api.raw_schema["components"]["schemas"]
    assert {name: now.get(name) for name in released} == released
