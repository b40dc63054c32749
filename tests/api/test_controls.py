"""That each control reaches its rule, and how it is shown. The rules are tested in tests/domain."""

import pytest

from tests.world import ok, refusal


def deposit(account, amount):
    reference = f"{account.now['seq']}"
    return account.world.operator.post(
        f"{account.path}/deposits", amount=amount, reference=reference
    )


def withdraw(account):
    return account.world.operator.post(f"{account.path}/withdrawals", amount=1, reference="out")


def limit(account, kind, period, amount):
    return ok(account.post("/limits", kind=kind, period=period, amount=amount))["player"]["limits"]


def lose(account, stake):
    account.play(stake, 9, account.seed_for(lambda tower: tower.outcome == "misfortune"))


@pytest.mark.parametrize("scope", ["house", "tables/ruby"])
def test_a_pause_stops_bets_and_buy_ins_and_lets_open_hands_finish(world, scope):
    ada, bob = world.seat("ada", stack=1000), world.seat("bob", "tavern")
    ok(ada.bet())
    ok(world.ops.post(f"/v1/{scope}/pause", reason="drill"))
    ok(ada.cash_out())
    assert refusal(ada.bet()) == (409, "table_paused")
    assert refusal(ada.post("/buy-ins", table="ruby", amount=1)) == (409, "table_paused")
    assert bob.bet().status_code == (409 if scope == "house" else 201)
    assert ok(world.anyone.get("/v1/tables"))["items"][0]["paused"]
    ok(withdraw(ada))
    ok(world.ops.post(f"/v1/{scope}/resume", reason="done"))
    ok(ada.bet())
    assert refusal(world.ops.post(f"/v1/{scope}/resume", reason="again")) == (409, "not_paused")


def test_new_table_limits_bind_the_next_bet_and_old_hands_still_verify(world):
    ada = world.seat()
    ada.play(150)
    changed = ok(world.ops.post("/v1/tables/ruby/limits", max_stake=30, reason="risk"))
    assert changed["table"]["max_stake"] == 30
    assert refusal(ada.bet(45)) == (422, "invalid_stake")
    contradiction = world.ops.post("/v1/tables/ruby/limits", min_stake=31, reason="slip")
    assert refusal(contradiction) == (422, "invalid_table_limits")
    world.run_workers()
    assert ok(ada.get("/hands/1"))["verification"] == "verified"


def test_a_suspended_player_can_only_finish_and_leave(world):
    ada = world.seat()
    ok(ada.bet())
    assert ok(world.ops.post(f"{ada.path}/suspend", reason="check"))["player"]["suspended"]
    ok(ada.cash_out())
    for answer in (ada.bet(), deposit(ada, 1), withdraw(ada)):
        assert refusal(answer) == (409, "player_suspended")
    ok(ada.post("/leave"))
    ok(world.ops.post(f"{ada.path}/reinstate", reason="clear"))
    ok(withdraw(ada))


def test_an_adjustment_never_takes_the_purse_below_zero(world):
    path = f"{world.open(gold=10).path}/adjustments"
    too_much = world.ops.post(path, amount=-11, reference="a", reason="slip")
    assert refusal(too_much) == (409, "insufficient_purse")
    assert (
        ok(world.ops.post(path, amount=-10, reference="a", reason="slip"))["player"]["purse"] == 0
    )


def test_self_exclusion_stops_bets_and_deposits_and_cannot_be_cut_short(world, clock):
    ada = world.seat()
    player = ok(ada.post("/self-exclusion", days=7))["player"]
    assert player["excluded_until"] == "2026-03-11T12:00:00.000Z"
    assert refusal(ada.bet()) == refusal(deposit(ada, 1)) == (409, "player_excluded")
    assert refusal(ada.post("/self-exclusion", days=1)) == (409, "exclusion_stands")
    assert refusal(world.ops.post(f"{ada.path}/reinstate", reason="asked")) == (
        409,
        "not_suspended",
    )
    ok(withdraw(ada))
    clock.advance(days=7)
    ada.renew_token()
    assert ok(ada.bet())["player"]["excluded_until"] is None


def test_a_bet_that_could_pass_the_loss_limit_is_refused(world):
    ada = world.seat()
    limit(ada, "loss", "day", 60)
    lose(ada, 45)
    assert ada.now["limits"] == [
        {"kind": "loss", "period": "day", "amount": 60, "used": 45, "pending": None}
        | {"left": 15, "resets_at": "2026-03-05T00:00:00.000Z"}
    ]
    assert refusal(ada.bet(30)) == (409, "limit_reached")
    ok(ada.bet(15))


@pytest.mark.parametrize("looser", [1000, None])
def test_loosening_waits_24_hours(world, clock, looser):
    ada = world.open(gold=0)
    limit(ada, "deposit", "month", 100)
    (shown,) = limit(ada, "deposit", "month", looser)
    assert shown["pending"] == {"amount": looser, "starts_at": "2026-03-05T12:00:00.000Z"}
    clock.advance(hours=24, milliseconds=-1)
    assert refusal(deposit(ada, 101)) == (409, "limit_reached")
    clock.advance(milliseconds=1)
    ok(deposit(ada, 101))
