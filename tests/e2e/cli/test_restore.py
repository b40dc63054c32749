import json
import shutil
from base64 import b64decode
from types import SimpleNamespace

import psutil
import pytest

from ops.admin import recovery
from ops.audit.exports import export_store
from ops.audit.verification import verify_export
from ops.errors import CouldNotRun
from ops.local.folder import DataFolder
from service.api.app import create_app
from service.bootstrap import open_casino
from service.clock import now
from service.domain.events.house import Paused
from service.domain.events.player import Adjusted, Deposited
from service.domain.house.decide import Enact
from service.domain.house.keyring import seed_key_id
from service.domain.player.commands import OpenAccount
from service.recovery.keys import next_log_key, next_seed_key
from service.refusals import Conflict
from service.settings import Settings
from service.store.redis.connection import StoreUnavailable
from service.store.vault import Vault
from tests.e2e.cli.command import run
from tests.forgery import EXPORT, FROZEN, KEYS, LOG_KEY, RECEIPTS, Forgery, Revived
from tests.keyholder import KeyHolder
from tests.world import Account, Api, ok, refusal


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    shutil.copy(FROZEN / "secrets.json", tmp_path / "data")
    return tmp_path / "data"


@pytest.fixture
def casino(connection, data):
    return open_casino(Settings(data_dir=data, redis_url="", house_seconds=0), connection)


def newest_seed_key(data):
    return seed_key_id(b64decode(json.loads((data / "secrets.json").read_text())["seed_keys"][-1]))


def verified(casino, out, *kept):
    export_store(casino, out)
    return verify_export(out, LOG_KEY, kept)


def test_the_frozen_export_is_restored_into_a_new_folder_with_a_redis_of_its_own(data, tmp_path):
    restored = run("restore", EXPORT, "--data-dir", data, "--json")
    said = json.loads(restored.stdout)
    assert said == {
        "store": "48ab6216943786a1",
        "epoch": 3,
        "events": 129,
        "left_behind": 0,
        "in_doubt": {"from": "2026-03-05T01:03:19.000Z", "to": said["in_doubt"]["to"]},
        "excluded_again": 0,
        "settled_again": 0,
        "voided": 1,
        "credentials": str(data / "credentials.json"),
        "seed_key": newest_seed_key(data),
        "secrets_changed": str(data / "secrets.json"),
    }
    assert run("export", "--data-dir", data, "--out", tmp_path / "out").exit_code == 0
    kept = ["--checkpoint", EXPORT, "--receipts", RECEIPTS]
    assert run("verify", tmp_path / "out", "--log-key", LOG_KEY, *kept).exit_code == 0


def test_a_restore_ends_every_key_and_holds_the_house_until_ops_resumes(connection, tmp_path):
    world = Revived(connection, tmp_path / "data")
    ada, old_commitment = Account(world, "ada"), Forgery().event("ada", 31)["data"]["commitment"]
    recovery.restore(world.another_process(), "a drill")
    assert {refusal(api.get("/v1/me"))[0] for api in (ada.api, world.operator, world.ops)} == {401}
    keys = DataFolder(world.settings.data_dir).credentials()
    world.operator, ops = Api(world.app, keys["operator"]), Api(world.app, keys["ops"])
    ada.renew_token()
    withdrawal = {"amount": 1, "reference": "out"}
    world.run_workers()
    assert ada.now["commitment"] != old_commitment
    assert refusal(ada.bet()) == (409, "table_paused")
    assert refusal(world.operator.post(f"{ada.path}/withdrawals", **withdrawal))[0] == 409
    void = ok(ops.get("/v1/players/dee/hands/3"))
    assert (void["outcome"], void["payout"], void["verification"]) == ("void", 15, "verified")
    ok(ops.post("/v1/house/resume", reason="reconciled"))
    ada.play()
    ok(world.operator.post(f"{ada.path}/withdrawals", **withdrawal))
    assert verified(world.casino, tmp_path / "out", EXPORT, RECEIPTS).ok


def test_play_resumes_before_any_worker_has_run_and_never_on_an_old_seed(connection, tmp_path):
    world = Revived(connection, tmp_path / "data")
    recovery.restore(world.another_process(), "a fire", EXPORT)
    world.sign_in_again()
    ok(world.ops.post("/v1/house/resume", reason="reconciled"))
    ada = Account(world, "ada")
    assert refusal(ada.bet()) == (409, "stale_commitment")
    ada.play()
    ok(world.operator.post(f"{ada.path}/deposits", amount=1, reference="new"))
    assert [hand["verification"] for hand in ok(ada.get("/hands"))["items"]] == ["pending"] * 5


def test_the_last_epoch_s_checkpoints_are_kept_as_evidence(connection, tmp_path):
    world, folder = Revived(connection, tmp_path / "data"), tmp_path / "data" / "checkpoints"
    last = (folder / "latest.json").read_bytes()
    recovery.restore(world.another_process(), "a fire")
    assert {path.name: path.read_bytes() for path in folder.glob("epoch-*")} == {
        "epoch-2.json": last
    }


def test_an_sqlite_file_on_a_network_disk_is_refused(casino, data, monkeypatch):
    disks = [SimpleNamespace(mountpoint=str(data.resolve()), fstype="nfs4")]
    monkeypatch.setattr(psutil, "disk_partitions", lambda **_: disks)
    with pytest.raises(Conflict, match=r"shared file system \(nfs4\)"):
        recovery.restore(casino, "a fire", EXPORT)
    assert [path.name for path in data.iterdir()] == ["secrets.json"]


def test_balances_come_back_and_a_reference_still_counts_once(casino):
    recovery.restore(casino, "a new machine", EXPORT)
    players = {name: casino.players.get(name)[0] for name in ("ada", "bob", "cy", "dee", "eve")}
    assert {name: (each.purse, each.stack) for name, each in players.items()} == {
        "ada": (4700, 267),
        "bob": (3000, 2111),
        "cy": (4381, 0),
        "dee": (3000, 2000),
        "eve": (3000, 1991),
    }
    assert casino.players.execute("ada", Deposited(5000, "first-ada", None), "staff:x").replayed
    assert refusal(Api(create_app(casino), KEYS["ops"]).get("/v1/me"))[0] == 401


def test_what_an_older_export_lacks_is_recorded_and_still_shown_by_evidence(connection, tmp_path):
    world = Revived(connection, tmp_path / "data")
    casino, house = world.casino, world.casino.house.current()
    rotated = next_log_key(casino.vault, house)
    casino.house.execute(Enact((rotated,)), "system:keys")
    Account(world, "eve").play()
    export_store(casino, tmp_path / "lost")
    connection.call("FLUSHDB")
    casino = world.another_process()
    assert recovery.restore(casino, "a fire", EXPORT, ignore_database=True).left_behind == 2
    assert casino.house.current().log_keys[-1] == rotated.log_key
    report = verified(casino, tmp_path / "out")
    assert (report.ok, report.unvouched[-1].kind) == (True, "lost_in_restore")
    faults = verify_export(tmp_path / "out", LOG_KEY, [tmp_path / "lost"]).faults
    assert {fault.shard for fault in faults} == {0, 2}


def test_a_seed_key_that_only_lost_house_events_named_is_retired_too(connection, tmp_path):
    world = Revived(connection, tmp_path / "data")
    casino = world.casino
    added = next_seed_key(casino.vault, casino.house.current())
    casino.house.execute(Enact((added,)), "system:keys")
    casino.players.execute("ivy", OpenAccount(), "staff:operator-epoch-2")
    world.overwrite(0, Forgery().shards[0])
    recovery.restore(casino := world.another_process(), "one node lost its tail")
    assert added.key in casino.house.current().retired
    casino.seed_retirement.run()
    assert casino.players.get("ivy")[0].seed.key != added.key
    assert verified(casino, tmp_path / "out").ok


@pytest.mark.parametrize("fails_at", [2, 4])
def test_an_interrupted_restore_is_run_again(casino, tmp_path, monkeypatch, fails_at):
    loads, load = [], casino.log.streams.load

    def load_and_lose_the_reply(*ask):
        load(*ask)
        loads.append(ask)
        if len(loads) == fails_at:
            raise StoreUnavailable("Redis went away.")

    monkeypatch.setattr(casino.log.streams, "load", load_and_lose_the_reply)
    with pytest.raises(StoreUnavailable):
        recovery.restore(casino, "first try", EXPORT)
    recovery.restore(casino, "second try", EXPORT, empty_redis=True)
    assert verified(casino, tmp_path / "out", EXPORT).ok
    with pytest.raises(CouldNotRun, match="not empty"):
        recovery.restore(casino, "once too often", EXPORT, empty_redis=True)


def test_an_export_with_faults_is_restored_only_on_request_and_a_broken_one_never(
    casino, data, redis_url, tmp_path
):
    store = ["--data-dir", data, "--redis-url", redis_url]
    overpaid, broken = Forgery(), Forgery()
    overpaid.rewrite("ada", 30, payout=108)
    broken.change_bytes("cy", 3, b"5000", b"9000")
    refused = run("restore", overpaid.write(tmp_path / "overpaid", signed=True), *store)
    assert (refused.exit_code, "wrong_payout" in refused.stdout) == (1, True)
    assert run("restore", broken.write(tmp_path / "broken"), *store).exit_code == 1
    forced = run("restore", tmp_path / "broken", *store, "--despite-faults")
    assert (forced.exit_code, "Shard 3 is damaged" in forced.stderr) == (2, True)
    assert list(casino.log.connection.scan_keys("ft:log:*")) == []
    assert run("restore", tmp_path / "overpaid", *store, "--despite-faults").exit_code == 0
    rebuilt = run("rebuild", *store)
    assert (rebuilt.exit_code, "wrong_payout (player ada, hand 4)" in rebuilt.stdout) == (1, True)


@pytest.mark.parametrize(
    ("args", "says"),
    [
        ([], "either an export's folder or --adopt"),
        ([EXPORT, "--adopt"], "either an export's folder or --adopt"),
        ([EXPORT], "Put its secrets.json in"),
        ([FROZEN], "is no export of a store"),
        ([EXPORT, "--reason", "two\nlines"], "printable"),
    ],
)
def test_what_cannot_be_restored_says_why_and_makes_nothing(tmp_path, args, says):
    result = run("restore", *args, "--data-dir", tmp_path / "new")
    assert (result.exit_code, says in result.stderr) == (2, True)
    assert not (tmp_path / "new").exists()


def test_a_restore_says_that_the_backup_of_the_secrets_is_out_of_date(data):
    said = run("restore", EXPORT, "--data-dir", data).stdout
    assert f"Added the seed key {newest_seed_key(data)} to {data / 'secrets.json'}." in said


def test_a_log_with_chosen_hands_is_restored_and_its_fault_is_found_again(data, tmp_path):
    house = KeyHolder()
    Vault(Settings(data_dir=data, redis_url="")).save(house.keyring)
    house.seat("cy")
    for _ in range(30):
        house.bet("cy", "mine")
        house.grind("cy", "mine", lambda tower: tower.rows[1].fell)
    restored = run("restore", house.export(tmp_path / "export"), "--data-dir", data)
    assert restored.exit_code == 0
    assert "improbable" in run("rebuild", "--data-dir", data).stdout


def test_wrong_times_are_restored_with_a_warning_and_other_faults_are_not(data, tmp_path):
    house = KeyHolder()
    Vault(Settings(data_dir=data, redis_url="")).save(house.keyring)
    house.seat("cy")
    stale = house.house
    house.enact(Paused(None, "why"))
    house.now = now()
    house.bet("cy", house=stale)
    restored = run("restore", house.export(tmp_path / "export"), "--data-dir", data)
    assert (restored.exit_code, "starts epoch 2" in restored.stdout) == (0, True)
    assert "Faults, which `verify` lists: 1." in restored.stderr

    house.record("cy", Adjusted(5, "a", "why"), actor="staff:nobody")
    refused = run("restore", house.export(tmp_path / "export"), "--data-dir", data)
    assert "nothing was restored" in refused.stderr
