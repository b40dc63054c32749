import json

import pytest

from service.domain.game.shuffle import commitment_to
from tests.world import ok, refusal


def types_since(account, seq):
    events = ok(account.get("/events", after=seq))["items"]
    return [json.loads(event["raw"])["type"] for event in events]


def test_a_hand_from_bet_to_verified(world):
    ada = world.seat()
    before = ada.now
    opened = ok(ada.bet(45, ada.lucky_seed()))
    assert opened["hand"] == opened["player"]["hand"]
    assert (opened["player"]["stack"], opened["player"]["commitment"]) == (1955, None)
    assert (opened["hand"]["gate"], opened["hand"]["fairness"]["server_seed"]) == (None, None)

    ok(ada.deal())
    ended = ok(ada.cash_out())
    hand, fairness = ended["hand"], ended["hand"]["fairness"]
    assert commitment_to(fairness["server_seed"]) == before["commitment"]
    seeds = {name: fairness[name] for name in ("server_seed", "client_seed", "nonce")}
    tower = ok(world.anyone.post("/v1/replay", table="ruby", stake=45, **seeds))
    assert (hand["rows"], hand["gate"]) == (tower["rows"][:2], tower["gate"])
    assert hand["payout"] == 3 * hand["rows"][-1]["points"]
    assert ended["player"]["stack"] == hand["stack_after"] == 1955 + hand["payout"]
    assert types_since(ada, before["seq"]) == [
        *("BetPlaced", "RowDealt", "RowDealt", "CashedOut", "HandSettled", "SeedCommitted")
    ]

    assert ok(ada.get("/hands/1")) == hand
    ada.play()
    world.run_workers()
    assert ok(ada.get("/hands/1")) == hand | {"verification": "verified"}


@pytest.mark.parametrize("outcome", ["misfortune", "top", "jackpot"])
def test_a_deal_that_ends_the_hand_settles_it(world, outcome):
    ada = world.seat()
    hand = ada.play(stop_at=9, client_seed=ada.seed_for(lambda tower: tower.outcome == outcome))
    assert (hand["outcome"], hand["payout"]) == (outcome, hand["rows"][-1]["points"])
    assert (hand["payout"] == 0) == (outcome == "misfortune")
    assert ada.now["stack"] == 1985 + hand["payout"]
    world.run_workers()
    assert ok(ada.get("/hands/1"))["verification"] == "verified"


def test_a_bad_stake_is_refused_and_appends_nothing(world):
    ada = world.seat()
    before = world.whole_log()
    for stake in (-15, 0, 15.5, 15.0, "15", True, None, 1e30, 10**30, 16, 1515):
        assert ada.bet(stake).status_code == 422, stake
    assert world.whole_log() == before


@pytest.mark.parametrize("move", ["deal", "cash-out"])
def test_a_move_takes_nothing_but_its_row(world, move):
    ada = world.seat()
    ok(ada.bet())
    before = world.whole_log()
    for extra in ({"stake": 1500}, {"client_seed": "x"}, {"payout": 9999}):
        answer = ada.post(f"/hands/1/{move}", row=3 if move == "deal" else 2, **extra)
        assert refusal(answer) == (422, "invalid_value")
    assert world.whole_log() == before


@pytest.mark.parametrize(("move", "row"), [("deal", 3), ("cash-out", 2)])
def test_a_move_after_the_end_shows_the_player_as_they_stand(world, move, row):
    ada = world.seat()
    ada.play(stop_at=2)
    standing = ok(ada.bet())["player"]
    answer = ada.post(f"/hands/1/{move}", row=row)
    assert refusal(answer) == (409, "hand_ended")
    assert answer.json["player"] == standing


def test_a_double_click_neither_bets_nor_deals_twice(world):
    ada = world.seat()
    bet = {"stake": 15, "client_seed": ada.lucky_seed(), "commitment": ada.now["commitment"]}
    ok(ada.post("/hands", **bet))
    assert refusal(ada.post("/hands", **bet)) == (409, "hand_open")
    ok(ada.post("/hands/1/deal", row=3))
    assert refusal(ada.post("/hands/1/deal", row=3)) == (409, "stale_row")
    assert refusal(ada.post("/hands/1/cash-out", row=2)) == (409, "stale_row")
    ok(ada.post("/hands/1/cash-out", row=3))
    assert refusal(ada.post("/hands", **bet)) == (409, "stale_commitment")
    assert ok(ada.bet())["hand"]["fairness"]["nonce"] == 2


def test_the_stake_stays_in_play_while_a_hand_is_open(world):
    ada = world.seat()
    ok(ada.bet(150))
    assert refusal(ada.post("/leave")) == (409, "hand_open")
    assert refusal(ada.post("/buy-ins", table="ruby", amount=100)) == (409, "hand_open")
    withdrawals = f"{ada.path}/withdrawals"
    too_much = world.operator.post(withdrawals, amount=3001, reference="w")
    assert refusal(too_much) == (409, "insufficient_purse")
    player = ok(world.operator.post(withdrawals, amount=3000, reference="w"))["player"]
    assert (player["purse"], player["stack"], player["hand"]["stake"]) == (0, 1850, 150)


def test_buying_in_topping_up_and_leaving(world):
    ada = world.open(gold=2500)
    assert refusal(ada.bet()) == refusal(ada.post("/leave")) == (409, "not_seated")
    for table, amount, expected in [
        ("pearl", 100, (404, "table_not_found")),
        ("ruby", 99, (422, "invalid_buy_in")),
        ("ruby", 2001, (422, "invalid_buy_in")),
        ("ruby", 100, (201, None)),
        ("tavern", 100, (409, "seated_elsewhere")),
        ("ruby", 1901, (409, "stack_full")),
        ("ruby", 1, (201, None)),
    ]:
        assert refusal(ada.post("/buy-ins", table=table, amount=amount)) == expected
    assert refusal(ada.bet(105)) == (409, "insufficient_stack")
    player = ok(ada.post("/leave"))["player"]
    assert (player["purse"], player["table"], player["stack"]) == (2500, None, 0)
