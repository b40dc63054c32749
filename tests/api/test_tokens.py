from hashlib import sha256

import pytest
from itsdangerous import URLSafeSerializer

from service.domain.events.house import StaffKeyRevoked, StaffRole, StaffTokensRevoked
from service.domain.house.decide import Enact
from service.recovery.new_store import Charter, new_staff_key
from tests.world import Api, World, ok, refusal

UNAUTHORIZED = (401, "unauthorized")


def test_a_token_expires(world, clock):
    ada = world.open()
    clock.advance(hours=24, milliseconds=-1)
    ok(ada.get())
    clock.advance(milliseconds=1)
    assert refusal(ada.get()) == UNAUTHORIZED


def test_a_revoked_token_can_neither_read_nor_play_nor_retry(world):
    ada = world.open()
    ok(ada.post("/buy-ins", "key", table="ruby", amount=100))
    ok(world.operator.open("DELETE", f"{ada.path}/tokens"))
    retry = ada.post("/buy-ins", "key", table="ruby", amount=100)
    for answer in (ada.get(), ada.get("/events"), ada.api.get("/v1/me"), ada.bet(), retry):
        assert refusal(answer) == UNAUTHORIZED
    ada.renew_token()
    ok(ada.bet())


def test_a_token_is_good_only_as_signed_and_in_its_own_store(
    new_connection, world, tmp_path, clock
):
    ada, bob = world.open("ada"), world.open("bob")
    spliced = ada.token.rpartition(".")[0] + "." + bob.token.rpartition(".")[2]
    foreign = World(new_connection(), tmp_path / "other", clock).open("ada").token
    for token in (spliced, foreign, "ftk_guess", "é", "."):
        answer = Api(world.app, token).get(ada.path)
        assert (refusal(answer), answer.headers["WWW-Authenticate"]) == (UNAUTHORIZED, "Bearer")


def test_a_staff_key_is_named_stored_hashed_and_revocable(world):
    key, issued = new_staff_key("cashier", StaffRole.OPERATOR)
    elsewhere = world.another_process().house
    elsewhere.execute(Enact((issued,)), "system:keys")
    cashier = Api(world.app, key)
    ok(cashier.post("/v1/players", id="ada"))
    assert world.casino.log.read("player:ada", [1])[0].record.actor == "staff:cashier"
    assert key.encode() not in b"".join(world.whole_log())
    elsewhere.execute(Enact((StaffKeyRevoked("cashier", "left"),)), "system:keys")
    assert refusal(cashier.get("/v1/me")) == UNAUTHORIZED


def test_a_token_from_before_an_upgrade_lasts_until_its_key_is_revoked(world):
    ada, house = world.open(), world.casino.house
    secret = world.casino.vault.load().token_secret
    signer = URLSafeSerializer(secret, "player token", signer_kwargs={"digest_method": sha256})
    with_issuer, without = (
        Api(world.app, signer.dumps(["ada", house.current().store, 1, 0, last]))
        for last in ("2999-01-01T00:00:00.000Z staff:operator", "2999-01-01T00:00:00.000Z")
    )
    ok(with_issuer.get(ada.path))
    assert refusal(without.get(ada.path)) == UNAUTHORIZED  # no revocation of a key could end it
    revocation = StaffKeyRevoked("operator", "leaked"), StaffTokensRevoked("operator", "leaked")
    house.execute(Enact(revocation), "system:keys")
    assert refusal(with_issuer.get(ada.path)) == UNAUTHORIZED


def test_only_a_demo_has_guests_and_refills(world):
    assert refusal(world.anyone.post("/v1/guests")) == (403, "not_a_demo")
    assert refusal(world.open(gold=0).post("/refills")) == (403, "not_a_demo")


@pytest.fixture
def demo(connection, tmp_path, clock):
    return World(connection, tmp_path, clock, Charter(demo=True))


def test_a_guest_gets_play_gold_and_can_top_it_up_again(demo):
    guest = ok(demo.anyone.post("/v1/guests"))
    api, path = Api(demo.app, guest["token"]), f"/v1/players/{guest['player']['id']}"
    assert guest["player"]["purse"] == 5000
    ok(api.post(f"{path}/buy-ins", table="ruby", amount=2000))
    assert refusal(api.post(f"{path}/refills")) == (409, "refill_not_needed")
    ok(demo.operator.post(f"{path}/withdrawals", amount=700, reference="out"))
    assert ok(api.post(f"{path}/refills"))["player"]["purse"] == 3000


def test_a_guests_token_came_from_no_key_and_outlives_the_revocation_of_any(demo):
    guest, ada = ok(demo.anyone.post("/v1/guests")), demo.open()
    revocation = StaffKeyRevoked("operator", "leaked"), StaffTokensRevoked("operator", "leaked")
    demo.casino.house.execute(Enact(revocation), "system:keys")
    assert refusal(ada.post("/buy-ins", table="ruby", amount=100)) == UNAUTHORIZED
    assert ok(Api(demo.app, guest["token"]).get("/v1/me"))["role"] == "player"


def test_a_guests_expired_token_earns_a_new_one_until_it_is_revoked(demo, clock):
    first = ok(demo.anyone.post("/v1/guests"))
    clock.advance(days=400)
    assert refusal(Api(demo.app, first["token"]).get("/v1/me")) == UNAUTHORIZED
    again = ok(demo.anyone.post("/v1/guests", token=first["token"]))
    assert again["player"] == first["player"]
    assert ok(Api(demo.app, again["token"]).get("/v1/me"))["name"] == first["player"]["id"]
    ok(demo.operator.open("DELETE", f"/v1/players/{first['player']['id']}/tokens"))
    assert refusal(demo.anyone.post("/v1/guests", token=first["token"])) == UNAUTHORIZED


def test_a_token_from_the_operator_is_not_renewed_as_a_guests(demo):
    for token in (demo.open("ada").token, demo.open("guest-1").token, "guess"):
        assert refusal(demo.anyone.post("/v1/guests", token=token)) == UNAUTHORIZED
