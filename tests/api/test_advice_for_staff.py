from service.refusals import Unavailable
from service.store.redis.connection import StoreUnavailable
from service.store.redis.keys import keys_of
from tests.world import Api, refusal


def test_only_staff_are_told_what_a_503_asks_of_the_operator(world):
    ada = world.seat()
    world.connection.call("DEL", keys_of(ada.shard).heads)
    others = [
        ada.post("/leave"),
        world.anyone.get("/readyz"),
        Api(world.app, "a wrong key").get("/readyz"),
    ]
    staff = [world.operator.post(f"{ada.path}/leave"), world.ops.get("/readyz")]
    assert {refusal(answer) for answer in others + staff} == {(503, "index_incomplete")}
    assert {answer.json["detail"] for answer in others} == {
        "The server cannot answer just now. Send the same request again shortly."
    }
    assert {answer.json["detail"] for answer in staff} == {
        f"The indexes of shard {ada.shard} are incomplete. Run `rebuild`."
    }


def test_staff_are_told_the_cause_also_while_redis_is_away(world, monkeypatch):
    ada, cause = world.seat(), "Redis refused the password."

    def away(*_):
        raise StoreUnavailable(cause)

    for method in ("call", "run", "script"):
        monkeypatch.setattr(world.connection, method, away)
    answers = [world.ops.get("/readyz"), world.operator.get(ada.path), ada.get()]
    assert [answer.json["detail"] for answer in answers] == [cause, cause, Unavailable.for_players]
