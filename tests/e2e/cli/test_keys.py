import json

import msgspec
import pytest

from ops.audit.exports import export_store
from ops.audit.verification import verify_export
from service.clock import now
from service.domain.events.house import SeedKeyRetired
from service.domain.house.decide import Enact
from service.domain.house.keyring import seed_key_id
from service.recovery.keys import retiring
from tests.e2e.cli.command import run
from tests.world import Api, StoppedClock, ok, refusal


@pytest.fixture
def clock():
    return StoppedClock(now())


@pytest.fixture
def keys(world, redis_url):
    store = ["--data-dir", str(world.settings.data_dir), "--redis-url", redis_url, "--json"]

    def keys(*args, **env):
        result = run("keys", *args, *store, env=env)
        return json.loads(result.stdout) if result.exit_code == 0 else result.stderr

    return keys


def statuses(keys, kind):
    return [key["status"] for key in keys("list")["items"] if key["kind"] == kind]


def seed_key(world):
    return world.casino.house.current().seed_keys[-1]


def report(world, tmp_path, *kept):
    export_store(world.casino, tmp_path / "out")
    return verify_export(tmp_path / "out", world.credentials["log_key"], kept)


def test_a_staff_key_works_from_issue_to_revocation_and_is_never_stored(world, keys):
    key = keys("issue", "night-shift", "--role", "auditor")["key"]
    assert ok(Api(world.app, key).get("/v1/me")) == {"role": "auditor", "name": "night-shift"}
    keys("revoke", "night-shift", "--reason", "left")
    assert refusal(Api(world.app, key).get("/v1/me")) == (401, "unauthorized")
    assert statuses(keys, "staff") == ["active", "active", "active", "revoked"]
    assert key.encode() not in b"".join(world.whole_log())


def token_from(world, key):
    return Api(world.app, ok(Api(world.app, key).post("/v1/players/ada/tokens"))["token"])


@pytest.mark.parametrize("kept_at_first", [False, True])
def test_revoking_a_key_ends_its_own_tokens_unless_they_are_kept(
    world, keys, tmp_path, kept_at_first
):
    ada, key = world.open(), keys("issue", "cashier", "--role", "operator")["key"]
    tokens = {"own": token_from(world, key), "other": ada.api}

    def working():
        return {name for name, api in tokens.items() if api.get(ada.path).status_code != 401}

    if kept_at_first:
        kept = keys("revoke", "cashier", "--keep-tokens")
        assert kept == {"name": "cashier", "with_tokens": False}
    assert working() == {"own", "other"}
    assert keys("revoke", "cashier") == {"name": "cashier", "with_tokens": True}
    assert working() == {"other"}
    assert refusal(Api(world.app, key).get("/v1/me")) == (401, "unauthorized")
    assert "revoked already" in keys("revoke", "cashier")
    assert report(world, tmp_path).ok


def test_a_command_that_cannot_be_done_says_why_and_changes_nothing(world, keys):
    before = world.whole_log(), world.casino.vault.load()
    inline = {"FORTUNES_TOWER_SECRETS": world.casino.vault.path.read_text()}
    assert "used before" in keys("issue", "ops", "--role", "ops")
    assert "1 to 64 of" in keys("issue", "two words", "--role", "ops")
    assert "No staff key in use" in keys("revoke", "nobody")
    assert "No staff key in use" in keys("revoke", "nobody", "--keep-tokens")
    assert "No seed key in use" in keys("retire", "abc")
    assert "no new key" in keys("rotate", "seed", "--prepared")
    assert "no new key" in keys("rotate", "log", **inline)
    assert "cannot change" in keys("rotate", "token", **inline)
    assert (world.whole_log(), world.casino.vault.load()) == before


def test_an_old_seed_key_honours_its_commitments_while_the_new_one_makes_the_next(
    world, keys, tmp_path
):
    ada = world.seat()
    ok(ada.bet())
    new = keys("rotate", "seed")["name"]
    assert ok(ada.cash_out())["hand"]["outcome"] == "cashed_out"
    assert world.casino.players.get("ada")[0].seed.key == new
    assert (statuses(keys, "seed"), report(world, tmp_path).ok) == (["replaced", "active"], True)


def test_a_prepared_key_is_the_one_taken(world, keys):
    vault, prepared = world.casino.vault, bytes(range(32))
    vault.change(lambda ring: msgspec.structs.replace(ring, seed_keys=(*ring.seed_keys, prepared)))
    assert keys("rotate", "seed", "--prepared")["name"] == seed_key_id(prepared)


def test_the_first_log_key_is_all_an_auditor_needs_after_rotations(world, keys, tmp_path):
    ada, receipts = world.seat(), []
    for _ in range(2):
        receipts.append(ada.now["receipt"])
        keys("rotate", "log")
    receipts.append(ada.now["receipt"])
    assert len({receipt["note"] for receipt in receipts}) == 3
    (tmp_path / "kept").write_text(json.dumps(receipts))
    checked = report(world, tmp_path, tmp_path / "kept")
    assert (checked.ok, checked.receipts, checked.unvouched) == (True, 3, [])


def test_a_new_token_secret_ends_tokens_in_a_running_process(world, keys):
    ada = world.open()
    ok(ada.get())
    keys("rotate", "token")
    assert refusal(ada.get()) == (401, "unauthorized")
    ada.renew_token()
    ok(ada.get())


@pytest.mark.parametrize(("flags", "verdict"), [([], "verified"), (["--lost"], "unverifiable")])
def test_retiring_voids_open_hands_and_replaces_unused_commitments(
    world, keys, tmp_path, flags, verdict
):
    ada, bob = world.seat("ada"), world.seat("bob")
    row = ok(ada.bet(client_seed=ada.seed_for(lambda t: t.rows[0].payout > 15)))["hand"]["rows"][0]
    unused, key = bob.now["commitment"], seed_key(world)
    assert keys("retire", key, *flags) == {"name": key, "voided": 1, "replaced": 1}
    world.run_workers()
    void = ok(ada.get("/hands/1"))
    assert (void["outcome"], void["payout"], void["verification"]) == (
        "void",
        row["payout"],
        verdict,
    )
    assert (bob.now["commitment"] != unused, bob.play()["number"]) == (True, 1)
    assert report(world, tmp_path).ok


def test_retiring_all_leaves_only_a_new_seed_key_in_use(world, keys):
    ok(world.seat("ada").bet())
    keys("rotate", "seed")
    ok(world.seat("bob").bet())
    assert keys("retire", "all") == {"name": "all", "voided": 2, "replaced": 0}
    house = world.casino.house.refresh().latest
    assert [key in house.retired for key in house.seed_keys] == [True, True, False]


def test_the_workers_sweep_until_a_pass_finds_nobody(world):
    casino, sweep = world.casino, world.casino.seed_retirement
    players = [world.open(name, gold=0).id for name in ("ada", "bob", "cy")]
    assert not sweep.is_due()
    retired = SeedKeyRetired(seed_key(world), False, "leaked")
    casino.house.execute(Enact(retiring(casino.vault, casino.house.current(), retired)), "staff:x")
    assert ([sweep.run().replaced for _ in "12"], sweep.is_due()) == ([3, 0], False)
    assert {casino.players.get(name)[0].seed.key for name in players} == {seed_key(world)}


def test_a_key_that_is_only_missing_voids_nothing(world):
    casino, ring = world.casino, world.casino.vault.load()
    ok(world.seat().bet())
    retired = SeedKeyRetired(seed_key(world), False, "leaked")
    casino.house.execute(Enact(retiring(casino.vault, casino.house.current(), retired)), "staff:x")
    lacking = msgspec.structs.replace(ring, seed_keys=casino.vault.load().seed_keys[1:])
    sweep = world.another_process(secrets=msgspec.json.encode(lacking).decode()).seed_retirement
    assert (list(sweep.run().stuck), sweep.is_due()) == (["ada"], True)
    assert casino.players.get("ada")[0].open_hand
