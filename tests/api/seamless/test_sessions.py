"""A session ends at a logout or at the next launch. Its open hand does not."""

from ops.audit.exports import export_store
from ops.audit.verification import verify_export
from tests.api.seamless.books import assert_settled, deliver_all
from tests.seamless import SeamlessAccount
from tests.world import Api, ok, refusal

ENDED = (401, "unauthorized")


def log_out(player, api=None):
    return (api or player.api).open("DELETE", f"{player.path}/session")


def me(player):
    return ok(player.api.get("/v1/me"))


def sitting(player):
    return [me(player)["session"][name] for name in ("id", "seconds", "net")]


def test_a_launch_ends_every_earlier_token_of_that_player_alone(world, player):
    other = SeamlessAccount(world, "other")
    issued = Api(world.app, ok(world.operator.post(f"{player.path}/tokens"))["token"])
    for session in ("second", "second"):
        earlier = player.api
        player.renew_token(session)
        for api in (earlier, issued):
            assert refusal(api.post(f"{player.path}/hands", **player.bet_body())) == ENDED
            assert refusal(api.get(player.path)) == refusal(log_out(player, api)) == ENDED
    ok(player.bet())
    ok(other.bet())


def test_a_process_that_has_the_player_cached_takes_no_ended_token(world, player):
    player.play()
    ok(log_out(player, world.fresh_api("operator")))
    assert refusal(player.bet()) == ENDED


def test_a_logout_ends_the_token_and_keeps_the_open_hand(world, player, tmp_path):
    hand = ok(player.bet())["hand"]
    assert ok(log_out(player))["hand"] == hand
    assert refusal(player.cash_out()) == refusal(player.api.get("/v1/me")) == ENDED
    player.renew_token("second")
    assert ok(player.get())["hand"] == hand
    ok(player.cash_out())
    assert_settled(world, player)
    ok(world.ops.post(f"{player.path}/close", reason="asked"))
    ok(log_out(player))
    world.run_workers()
    export_store(world.casino, tmp_path / "out")
    assert verify_export(tmp_path / "out", world.credentials["log_key"]).faults == []


def test_the_same_session_launched_again_keeps_its_time_and_net_result(player, clock):
    player.renew_token("evening")
    net = player.play(45)["payout"] - 45
    clock.advance(seconds=90)
    player.renew_token("evening")
    assert sitting(player) == ["evening", 90, net]
    ok(log_out(player))
    player.renew_token("evening")
    assert sitting(player) == ["evening", 90, net]
    player.renew_token("morning")
    assert sitting(player) == ["morning", 0, 0]


def test_a_launch_that_is_refused_ends_no_token(world, player):
    launch = {"player": player.id, "session": "second"}
    for wrong in ({"wallet": "purse"}, {"table": "nowhere"}):
        assert world.operator.post("/v1/sessions", **launch | wrong).status_code in (404, 409)
    ok(player.bet())


def test_a_hand_that_ended_without_its_player_is_shown_until_their_next_bet(world, player, clock):
    player.play()
    assert "missed_hand" not in me(player)
    ok(player.bet())
    ok(log_out(player))
    clock.advance(seconds=world.casino.shared.current().idle_seconds)
    deliver_all(world)
    player.renew_token("second")
    missed = me(player)["missed_hand"]
    assert (missed, missed["ended_by"]) == (ok(player.get("/hands/2")), "system:idle-hands")
    ok(player.bet())
    assert "missed_hand" not in me(player)
    ok(world.ops.post(f"{player.path}/hands/3/void", reason="stuck"))
    assert me(player)["missed_hand"]["outcome"] == "void"


def test_an_idle_hand_s_credit_is_sent_at_once(world, player, clock):
    hand = ok(player.bet(client_seed=player.seed_for(lambda tower: tower.rows[0].payout)))["hand"]
    staked = player.balance
    clock.advance(seconds=world.casino.shared.current().idle_seconds)
    world.run_payouts()
    assert player.balance == staked + hand["rows"][0]["payout"]
