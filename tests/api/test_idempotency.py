import pytest

from tests.world import ok, refusal


def replayed(answer):
    return answer.headers.get("Idempotent-Replayed") == "true"


def test_a_repeated_key_gives_the_first_receipt_and_the_present_state(world):
    ada = world.seat()
    bet = {"stake": 15, "client_seed": "x", "commitment": ada.now["commitment"]}
    first = ada.post("/hands", "key", **bet)
    ended = ok(ada.cash_out())["hand"]
    standing = ok(ada.bet())["player"]
    before = world.whole_log()

    again = ada.post("/hands", "key", **bet)
    assert (first.status_code, replayed(first)) == (201, False)
    assert (again.status_code, replayed(again)) == (201, True)
    assert again.json == {"player": standing, "hand": ended, "receipt": first.json["receipt"]}
    assert world.whole_log() == before


def test_a_repeated_key_does_not_repeat_what_would_still_be_legal(world):
    ada = world.open()
    first = ok(ada.post("/buy-ins", "key", table="ruby", amount=100))
    assert ok(ada.post("/buy-ins", "key", amount=100, table="ruby")) == first
    assert ada.now["stack"] == 100


@pytest.mark.parametrize("key", ['"k1"', "k" * 255, f'"{"k" * 255}"'])
def test_a_key_may_have_quotes_around_its_255_characters(world, key):
    ada = world.open()
    first, again = (ada.post("/buy-ins", key, table="ruby", amount=100) for _ in range(2))
    assert (replayed(again), again.json, ada.now["stack"]) == (True, ok(first), 100)


def test_opening_an_account_again_is_a_conflict_unless_it_is_a_retry(world):
    first = ok(world.operator.post("/v1/players", "key", id="ada"))
    assert ok(world.operator.post("/v1/players", "key", id="ada")) == first
    again = world.operator.post("/v1/players", id="ada")
    assert (refusal(again), again.json["player"]) == ((409, "player_exists"), first["player"])


def test_a_key_belongs_to_one_request_of_one_player(world):
    ada, bob = world.open("ada"), world.open("bob")
    ok(ada.post("/buy-ins", "key", table="ruby", amount=100))
    reused = (422, "idempotency_key_reused")
    assert refusal(ada.post("/buy-ins", "key", table="ruby", amount=101)) == reused
    assert refusal(ada.post("/leave", "key")) == reused
    assert not replayed(bob.post("/buy-ins", "key", table="ruby", amount=100))
    assert bob.now["stack"] == 100


def test_a_refusal_is_not_remembered(world):
    ada = world.open(gold=0)
    assert refusal(ada.post("/buy-ins", "key", table="ruby", amount=100))[0] == 409
    ok(world.operator.post(f"{ada.path}/deposits", amount=100, reference="r"))
    assert ok(ada.post("/buy-ins", "key", table="ruby", amount=100))["player"]["stack"] == 100


def test_a_key_is_remembered_for_more_than_a_day(world):
    ada = world.open()
    ok(ada.post("/buy-ins", "key", table="ruby", amount=100))
    command = world.casino.log.read("player:ada", [ada.now["seq"]])[0].record.command
    key = world.casino.log.keys("player:ada").command(command)
    assert world.connection.call("TTL", key) > 24 * 3600


@pytest.mark.parametrize(("route", "purse"), [("deposits", 10000), ("withdrawals", 0)])
def test_a_reference_moves_gold_once(world, route, purse):
    ada = world.open()
    path = f"{ada.path}/{route}"
    first = ok(world.operator.post(path, "one key", amount=5000, reference="r"))
    for key in (None, "another key"):
        again = world.operator.post(path, key, amount=5000, reference="r", provider=None)
        assert (again.status_code, replayed(again), again.json) == (201, True, first)
    assert ada.now["purse"] == purse


def test_a_reference_cannot_serve_another_transfer(world):
    ada = world.open()
    ok(world.operator.post(f"{ada.path}/deposits", amount=10, reference="r", provider="bank"))
    for who, route, body in [
        (world.operator, "deposits", {"amount": 11, "provider": "bank"}),
        (world.operator, "deposits", {"amount": 10, "provider": "card"}),
        (world.operator, "withdrawals", {"amount": 10, "provider": "bank"}),
        (world.operator, "withdrawals", {"amount": 10**9}),
        (world.ops, "adjustments", {"amount": 10, "reason": "bank"}),
    ]:
        answer = who.post(f"{ada.path}/{route}", reference="r", **body)
        assert refusal(answer) == (422, "reference_reused")
    assert ada.now["purse"] == 5010


def test_a_house_command_is_idempotent_too(world):
    first = ok(world.ops.post("/v1/house/pause", "key", reason="drill"))
    again = world.ops.post("/v1/house/pause", "key", reason="drill")
    assert (replayed(again), again.json) == (True, first)
    assert refusal(world.ops.post("/v1/house/pause", reason="drill")) == (409, "already_paused")
