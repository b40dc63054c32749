"""A brand's key sees that brand alone. Every route of /openapi.json is walked, a new one too."""

import re

import pytest
from msgspec.structs import replace

from service.clock import midnight
from service.domain.events.house import StaffRole
from service.domain.house.decide import Enact
from service.domain.ledger.period import ONE_DAY, date_of
from service.recovery.new_store import new_staff_key
from tests import plant
from tests.brands import BrandAccount, with_brands
from tests.faulty_wallet.server import WalletFault
from tests.seamless import seamless_world
from tests.world import ALONE, Api, ok, refusal

WHOLE_STORE = {
    *("GET /v1/audit/findings", "GET /v1/audit/shards", "GET /v1/audit/shards/{shard}"),
    *("POST /v1/reports/breaks/{break_id}/close", "POST /v1/tables/{table}/limits"),
}
OF_PURSES = {"POST /v1/players", "POST /v1/reports/statements", "GET /v1/reports/statements/sample"}
# Play by another brand changes every other list, for a key of the whole store.
UNCHANGED = {
    *("GET /v1/audit/concerns", "GET /v1/audit/hands", "GET /v1/me", "GET /v1/reports/days"),
    *("GET /v1/reports/statements", "GET /v1/reports/statements/sample"),
}
DAYS = {"from": "2026-03-04", "to": "2026-03-05"}
# A feed's cursor holds each shard's size, which /v1/checkpoints gives to anyone.
FEED_CURSOR = re.compile(r'"next":"eJ[^"]*"')


@pytest.fixture
def world(connection, tmp_path, clock):
    with seamless_world(connection, tmp_path, clock, **ALONE) as world:
        yield with_brands(world)


def key_for(world, role, brand="uk", expires=None):
    key, issued = new_staff_key(f"{brand}-{role}", StaffRole(role), brand, expires)
    world.casino.house.execute(Enact((issued,)), "system:keys")
    return Api(world.app, key)


def keyed_routes(world):
    paths = ok(world.anyone.get("/openapi.json"))["paths"]
    return {
        f"{method.upper()} {path}": operation
        for path, operations in paths.items()
        for method, operation in operations.items()
        if operation["security"]
    }


def queries_of(operation):
    """Ways to ask a list: whole, a row at a time, as CSV, and with each status or scope."""
    names = {each["name"] for each in operation["parameters"] if each["in"] == "query"}
    dated = DAYS if names >= DAYS.keys() else {}
    more = [{}, {"limit": 1}, {"format": "csv"}, {"scope": "all"}, {"status": "closed"}]
    return [dated | each for each in more if each.keys() <= names]


def play_everything(world, player):
    """Leave a settled hand, a suspension in the trail, and an open hand."""
    player.play(150)
    ok(world.ops.post(f"{player.path}/suspend", reason="a doubt"))
    ok(world.ops.post(f"{player.path}/reinstate", reason="cleared"))
    ok(player.bet(150, player.lucky_seed()))


def test_nothing_that_another_brand_does_changes_any_answer_to_a_brand_s_keys(world):
    world.casino.settings = replace(world.settings, most_searched=2)
    keys = [key_for(world, role) for role in ("operator", "auditor", "ops")]
    ours = BrandAccount(world, "uk:1")
    play_everything(world, ours)
    ok(ours.cash_out())
    theirs, debtor = (
        BrandAccount(world, "mt:1", currency="BTC"),
        BrandAccount(world, "mt:2", currency="EUR"),
    )
    world.clock.advance(days=1)
    ours.renew_token()
    ok(ours.bet(30, ours.lucky_seed()))

    def answers(*keys):
        world.run_workers()
        world.casino.sweeper.sweep_all()
        found = {}
        for line, operation in keyed_routes(world).items():
            if line.startswith("GET") and "{" not in line:
                for number, (key, query) in enumerate(
                    (k, q) for k in keys for q in queries_of(operation)
                ):
                    found[line, number] = FEED_CURSOR.sub("", key.get(line[4:], **query).text)
        return found

    before, whole_before = answers(*keys), answers(world.auditor)
    for each in (theirs, debtor):
        each.renew_token()
        play_everything(world, each)
    plant.overpaid_cash_out(world.casino, "mt:1", 100)
    world.wallet.fail(WalletFault.DOWN, "credit", times=1000)
    ok(debtor.cash_out())
    ada = world.seat("ada")
    ada.play()
    ok(ada.bet(client_seed=ada.lucky_seed()))
    ok(world.ops.post("/v1/house/pause", reason="a doubt", brand="mt"))
    assert answers(*keys) == before
    changed = {line for (line, _), _ in answers(world.auditor).items() - whole_before.items()}
    assert {line for line, _ in before} - changed == UNCHANGED, "Its leak could not be seen."
    assert ok(world.ops.get("/v1/reports/reconciliation"))["status"] == "breaks"
    assert sum("uk:1" in text for text in before.values()) > 20
    assert [place for place, text in before.items() if re.search(r"\bmt\b|BTC|JPY", text)] == []


def test_another_brand_s_account_gets_the_answer_of_one_that_does_not_exist(world):
    keys = [key_for(world, role) for role in ("operator", "auditor", "ops")]
    hand = BrandAccount(world, "mt:1", currency="EUR").play()
    world.run_workers()
    events, seen = world.whole_log(), set()
    for line in keyed_routes(world):
        if "{id}" in line:
            method, path = re.sub(r"{(?!id)\w+}", "1", line).split()
            for key in keys:
                real, unreal = (key.open(method, path.format(id=id_)) for id_ in ("mt:1", "mt:9"))
                assert real.text.replace("mt:1", "mt:9") == unreal.text
                seen.add(real.status_code)
    assert seen == {403, 404, 422}  # a wrong role, no such player, and a body left out
    operator, auditor, ops = keys
    assert refusal(ops.post("/v1/players/mt:1/suspend", reason="x")) == (404, "player_not_found")
    assert refusal(auditor.get("/v1/reports/hands", player="mt:1")) == (404, "player_not_found")
    assert refusal(operator.post("/v1/sessions", player="mt:1", session="s")) == (
        404,
        "player_not_found",
    )
    assert operator.get(f"/v1/rounds/{hand['debit']}").status_code == 404
    commitment = hand["fairness"]["commitment"]
    assert ok(auditor.get("/v1/audit/hands", commitment=commitment))["items"] == []
    for brand in ("mt", "nowhere"):
        assert refusal(auditor.get("/v1/reports/hands", brand=brand)) == (404, "brand_not_found")
    assert refusal(auditor.get("/v1/reports/hands", currency="BTC")) == (404, "currency_not_found")
    assert world.whole_log() == events


@pytest.mark.parametrize(
    ("brand", "refused"), [("uk", WHOLE_STORE | OF_PURSES), ("main", WHOLE_STORE)]
)
def test_a_brand_s_keys_are_refused_whatever_is_the_whole_store_s(world, brand, refused):
    keys = [key_for(world, role, brand) for role in ("operator", "auditor", "ops")]

    def is_refused(line):
        method, path = re.sub(r"{\w+}", "1", line).split()
        return all(key.open(method, path).status_code == 403 for key in keys)

    assert set(filter(is_refused, keyed_routes(world))) == refused


def test_a_launch_that_forgets_the_brand_s_prefix_is_told_of_it(world):
    world.open("taken")
    operator = key_for(world, "operator")
    for name in ("taken", "free"):
        answer = operator.post("/v1/sessions", player=name, session="s")
        assert (answer.status_code, answer.json["detail"]) == (
            404,
            f"There is no player {name!r}. In the brand uk an id starts with `uk:`.",
        )


def test_an_account_from_before_its_prefix_was_a_brand_stays_with_main(connection, tmp_path, clock):
    with seamless_world(connection, tmp_path, clock, **ALONE) as world:
        world.open("uk:old")
        with_brands(world)
        statuses = [
            key_for(world, "auditor", b).get("/v1/players/uk:old").status_code
            for b in ("uk", "main")
        ]
        assert statuses == [404, 200]


def test_a_brand_s_keys_launch_and_pause_that_brand_alone(world):
    operator, ops = key_for(world, "operator"), key_for(world, "ops")
    ok(operator.post("/v1/sessions", player="uk:1", session="s"))
    ours, theirs = BrandAccount(world, "uk:1"), BrandAccount(world, "mt:1", currency="EUR")
    assert refusal(ops.post("/v1/house/pause", reason="x", brand="mt")) == (404, "brand_not_found")
    ok(ops.post("/v1/house/pause", reason="a doubt"))
    assert (ours.bet().status_code, theirs.bet().status_code) == (409, 201)
    ok(world.ops.post("/v1/house/pause", reason="a wider doubt"))
    ok(ops.post("/v1/house/resume", reason="cleared"))
    assert refusal(ops.post("/v1/house/resume", reason="again")) == (409, "not_paused")
    assert ours.bet().status_code == 409


def test_a_break_of_the_whole_store_is_not_shown_to_a_brand_and_keeps_it_from_green(world):
    auditor = key_for(world, "auditor")
    BrandAccount(world, "uk:1").play()
    world.run_workers()
    plant.run_sql(world.casino, "DELETE FROM books WHERE history = 'house'")
    world.casino.sweeper.sweep_all()
    reports = (ok(key.get("/v1/reports/reconciliation")) for key in (world.auditor, auditor))
    assert [(each["status"], each["open_breaks"]) for each in reports] == [
        ("breaks", 1),
        ("behind", 0),
    ]


def test_a_key_is_refused_from_the_moment_that_it_expires(world):
    key = key_for(world, "auditor", expires=(end := midnight(date_of(world.clock()) + ONE_DAY)))
    world.clock.now = end
    world.clock.advance(milliseconds=-1)
    assert ok(key.get("/v1/me"))["brand"] == "uk"
    world.clock.now = end
    assert refusal(key.get("/v1/me")) == (401, "unauthorized")
