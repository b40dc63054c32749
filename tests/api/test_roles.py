"""Every role against every route. A new route fails here until its roles are written down."""

import re

import pytest

from service.api.app import ROUTES
from service.recovery.new_store import Charter
from tests.world import ALONE, StoppedClock, World, ok

ME = "/v1/players/{id}"
WHO_MAY = {
    "stranger own other revoked operator auditor ops": """
        POST /v1/guests, GET /v1/house, GET /v1/tables, POST /v1/replay, GET /healthz, GET /readyz,
        POST /v1/replay/link, GET /v1/checkpoints, GET /v1/checkpoints/{shard}/inclusion,
        GET /v1/checkpoints/{shard}/consistency, GET /v1/checkpoints/{shard}/cosignatures""",
    "own other operator auditor ops": "GET /v1/me",
    "own operator auditor ops": f"""
        GET {ME}, GET {ME}/hands, GET {ME}/hands/{{n}}, GET {ME}/transfers, GET {ME}/events,
        GET {ME}/hands/{{n}}/odds, GET {ME}/hands/{{n}}/trace, GET {ME}/hands/{{n}}/proof,
        POST {ME}/hands/{{n}}/link, GET {ME}/proof, GET {ME}/statement""",
    "own operator": f"""
        POST {ME}/refills, POST {ME}/buy-ins, POST {ME}/hands, POST {ME}/hands/{{n}}/deal,
        POST {ME}/hands/{{n}}/cash-out, POST {ME}/leave, POST {ME}/limits,
        POST {ME}/self-exclusion, DELETE {ME}/session,
        POST {ME}/reality-check, POST {ME}/wallet/balance""",
    "own operator ops": f"POST {ME}/permanent-exclusion",
    "operator": f"""
        POST /v1/players, POST {ME}/tokens, DELETE {ME}/tokens, POST {ME}/deposits,
        POST {ME}/withdrawals, POST /v1/sessions, POST {ME}/free-rounds,
        DELETE {ME}/free-rounds/{{reference}}""",
    "operator auditor ops": """
        GET /v1/reports/owed, GET /v1/reports/rounds, GET /v1/feed, GET /v1/players,
        GET /v1/audit/hands, GET /v1/rounds/{round_id}""",
    "auditor ops": """
        GET /v1/audit/concerns,
        GET /v1/audit/findings, GET /v1/audit/shards, GET /v1/audit/shards/{shard},
        GET /v1/audit/actions, GET /v1/reports/luck, GET /v1/reports/reconciliation,
        GET /v1/reports/totals, GET /v1/reports/days, GET /v1/reports/breaks, GET /v1/reports/hands,
        POST /v1/reports/statements, GET /v1/reports/statements,
        POST /v1/reports/wallet-statements,
        GET /v1/reports/open-hands, GET /v1/reports/transfers, GET /v1/reports/balances,
        GET /v1/reports/statements/sample, GET /metrics""",
    "ops": f"""
        POST {ME}/adjustments, POST {ME}/suspend, POST {ME}/reinstate, POST /v1/house/pause,
        POST /v1/house/resume, POST /v1/tables/{{table}}/pause, POST /v1/tables/{{table}}/resume,
        POST /v1/tables/{{table}}/limits, POST /v1/reports/breaks/{{break_id}}/close,
        POST {ME}/hands/{{n}}/void, POST {ME}/close,
        POST {ME}/wallet/retry, POST {ME}/wallet/settle, POST {ME}/wallet/lost-calls,
        POST {ME}/booked-deposits, POST {ME}/chargebacks""",
}
KNOWN = {"own", "other", "operator", "auditor", "ops"}
ALLOWED = {
    line: set(who.split())
    for who, lines in WHO_MAY.items()
    for line in re.findall(r"[A-Z]+ [^,\s]+", lines)
}
# A token is found revoked only with its player in hand, which takes a request that is valid.
VALID_BODIES = {
    "buy-ins": {"table": "ruby", "amount": 100},
    "hands": {"stake": 15, "client_seed": "x", "commitment": "0" * 64},
    "deal": {"row": 3},
    "cash-out": {"row": 2},
    "limits": {"kind": "loss", "period": "day", "amount": 9000},
    "permanent-exclusion": {"reason": "asked"},
    "self-exclusion": {"days": 1},
}


@pytest.fixture(scope="module")
def readers(new_connection, tmp_path_factory):
    """A GET changes nothing, so those routes share a casino."""
    return callers_of_a_new_casino(new_connection(), tmp_path_factory.mktemp("data"))


def callers_of_a_new_casino(connection, folder):
    world = World(connection, folder, StoppedClock(), Charter(shards=1, demo=True), **ALONE)
    ada = world.seat("ada")
    revoked = ada.api
    ok(world.operator.open("DELETE", f"{ada.path}/tokens"))
    ada.renew_token()
    players = {"revoked": revoked, "other": world.open("bob").api, "own": ada.api}
    staff = {"auditor": world.auditor, "ops": world.ops, "operator": world.operator}
    return {"stranger": world.anyone} | players | staff


def test_every_route_is_listed():
    assert ALLOWED.keys() == {f"{route.method} {route.path}" for route in ROUTES}


@pytest.mark.parametrize("line", ALLOWED)
def test_a_route_admits_its_roles_and_no_other(readers, connection, tmp_path, line):
    method, path = line.format(
        id="ada", n=1, shard=0, table="ruby", break_id="x", reference="x", round_id="x"
    ).split()
    callers = readers if method == "GET" else callers_of_a_new_casino(connection, tmp_path)
    body = VALID_BODIES.get(path.rpartition("/")[2]) if method == "POST" else None
    statuses = {who: api.open(method, path, json=body).status_code for who, api in callers.items()}
    assert {who for who, status in statuses.items() if status not in (401, 403)} == ALLOWED[line]
    assert all(status == 403 for who, status in statuses.items() if who in KNOWN - ALLOWED[line])
    assert "stranger" in ALLOWED[line] or statuses["stranger"] == 401
