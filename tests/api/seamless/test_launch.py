"""POST /v1/sessions, and who may frame the pages."""

import pytest

from service.api.app import create_app
from tests.seamless import SeamlessAccount
from tests.world import Api, ok, refusal

PAGE = {"table": "ruby", "lobby_url": "https://casino.example/?a=1", "reality_check_minutes": 30}


def launch(api, **body):
    return api.post("/v1/sessions", **{"player": "auth0|brand:42", "session": "s-1"} | body)


def operator_of(world, **settings):
    return Api(create_app(world.another_process(**settings)), world.credentials["operator"])


def test_a_session_opens_the_account_and_tells_the_page_about_the_sitting(world, clock):
    operator = operator_of(world, public_url="https://games.example")
    answer = launch(operator, wallet="seamless", **PAGE)
    token, expires_at = answer.json["token"], answer.json["expires_at"]
    assert (answer.status_code, answer.json["url"]) == (
        201,
        f"https://games.example/#token={token}",
    )
    started_at, api = clock(), Api(world.app, token)
    clock.advance(seconds=90)
    times = {"started_at": started_at, "expires_at": expires_at, "seconds": 90}
    session = {"id": "s-1", **PAGE, **times, "net_before": 0, "net": 0}
    me, session = ok(api.get("/v1/me")), session | {"language": None, "cashier_url": None}
    assert (me["role"], me["name"], me["session"]) == ("player", "auth0|brand:42", session)
    for path in ("auth0|brand:42", "auth0%7Cbrand%3A42"):
        assert ok(api.get(f"/v1/players/{path}"))["wallet"] == {"balance": None, "pending": None}


def test_a_sessions_net_result_counts_its_own_hands(world):
    player = SeamlessAccount(world)
    player.play(30)
    player.renew_token("second")
    payout = player.play(45)["payout"]
    assert ok(player.api.get("/v1/me"))["session"]["net"] == payout - 45


def test_the_wallet_is_a_purse_by_default_only_on_a_server_that_has_none(world):
    before = world.whole_log()
    assert (refusal(launch(world.operator)), world.whole_log()) == ((422, "invalid_value"), before)
    ok(launch(operator_of(world, wallet_url=None), player="ada"))
    assert ok(world.operator.get("/v1/players/ada"))["wallet"] is None


def test_the_wallet_is_fixed_when_the_account_opens(world):
    assert ok(launch(world.operator, wallet="purse"))["url"].startswith("http://localhost/#token=")
    refused = launch(world.operator, wallet="seamless")
    assert (refusal(refused), refused.json["player"]["wallet"]) == ((409, "wrong_wallet"), None)
    ok(launch(world.operator, player="bob", wallet="seamless"))
    ok(launch(world.operator, player="bob"))
    assert refusal(launch(world.operator, player="bob", wallet="purse")) == (409, "wrong_wallet")


def test_a_launch_that_is_refused_opens_no_account(world):
    before = world.whole_log()
    for url in (
        "javascript:alert(1)",
        "//a.example",
        "/lobby",
        "https://",
        "http://[",
        " http://a",
    ):
        assert refusal(launch(world.operator, lobby_url=url)) == (422, "invalid_value")
    for wrong in ({"player": ":a"}, {"player": "a/b"}, {"wallet": "x"}, {"session": ""}):
        assert refusal(launch(world.operator, **wrong)) == (422, "invalid_value")
    assert refusal(launch(world.operator, table="nowhere")) == (404, "table_not_found")
    unjoined = operator_of(world, wallet_url=None)
    assert refusal(launch(unjoined, wallet="seamless")) == (409, "no_wallet")
    assert world.whole_log() == before


@pytest.mark.parametrize("origins", [(), ("https://a.example", "https://*.b.example")])
def test_the_named_origins_may_frame_the_table_and_the_replay_and_never_ops(world, origins):
    client = create_app(world.another_process(frame_origins=origins)).test_client()
    allowed = " ".join(origins) or "'none'"
    for path, ancestors in {"/": allowed, "/replay": allowed, "/ops": "'none'"}.items():
        policy = client.get(path).headers["Content-Security-Policy"]
        assert policy.endswith(f"; frame-ancestors {ancestors}")
