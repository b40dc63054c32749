"""With its log key lost a store can go on, and an auditor sees that the chain of keys is broken."""

import json
import shutil
from contextlib import closing

import pytest

from ops.audit.verification import verify_export
from ops.local.folder import DataFolder, store_urls
from service.clock import now
from service.store.house import HouseStore
from tests.e2e.cli.command import run
from tests.saved import lose_redis
from tests.world import Account, World, ok, refusal


@pytest.fixture
def world(connection, redis_url, tmp_path, monkeypatch):
    monkeypatch.setattr(HouseStore, "wait_until_known", lambda _: None)  # a World caches no house
    with closing(World(connection, tmp_path / "data", now, redis_url=redis_url)) as opened:
        credentials = opened.credentials | store_urls(opened.settings)
        DataFolder(tmp_path / "data").save_credentials(credentials)
        yield opened


def tower(world, *args, status=0):
    result = run(
        *args, "--data-dir", world.settings.data_dir, "--redis-url", world.settings.redis_url
    )
    assert result.exit_code == status, result.output
    return result.output


def lose_a_rotated_key(world, tmp_path):
    """Gives Ada, and a file with a receipt that the lost key signed."""
    backup = shutil.copy(world.casino.vault.path, tmp_path)
    tower(world, "keys", "rotate", "log")
    ada = world.seat()
    ada.play()
    (kept := tmp_path / "receipt.json").write_text(json.dumps(ok(ada.post("/leave"))))
    tower(world, "export", "--out", tmp_path / "log")
    shutil.copy(backup, world.casino.vault.path)
    world.restart()
    return Account(world, "ada"), kept


def test_a_lost_log_key_is_replaced_and_players_are_paid(world, tmp_path):
    ada, _ = lose_a_rotated_key(world, tmp_path)
    withdrawals, money = f"{ada.path}/withdrawals", {"amount": 100, "reference": "out"}
    assert refusal(world.operator.post(withdrawals, **money)) == (503, "key_missing")
    tower(world, "keys", "rotate", "log", status=2)
    tower(world, "keys", "rotate", "log", "--lost")
    ok(world.operator.post(withdrawals, **money))
    assert "not lost" in tower(world, "keys", "rotate", "log", "--lost", status=2)
    tower(world, "reconcile")


def test_only_the_new_key_verifies_the_log_and_the_report_shows_the_break(world, tmp_path):
    _, kept = lose_a_rotated_key(world, tmp_path)
    tower(world, "keys", "rotate", "log", "--lost")
    tower(world, "keys", "rotate", "log")
    tower(world, "export", "--out", tmp_path / "log")
    house = ok(world.anyone.get("/v1/house"))
    first, lost, new, _ = house["log_keys"]
    assert house["log_key"] == DataFolder(world.settings.data_dir).credentials()["log_key"] == new

    report = verify_export(tmp_path / "log", new, [kept])
    unvouched = {each.kind: each.count for each in report.unvouched}
    assert (report.ok, report.receipts, unvouched) == (True, 1, {"lost_log_keys": 1})
    for key in (first, lost):
        report = verify_export(tmp_path / "log", key)
        assert (report.ok, "chain of log keys is broken" in report.faults[0].detail) == (
            False,
            True,
        )


@pytest.mark.parametrize("source", ["export", "database"])
@pytest.mark.parametrize("secrets", ["from before the rotation", "gone"])
def test_a_store_is_restored_without_its_log_key(world, tmp_path, secrets, source):
    ada, kept = lose_a_rotated_key(world, tmp_path)
    purse = ada.state.purse
    lose_redis(world.connection)
    if secrets == "gone":
        world.casino.vault.path.unlink()
    restore = ["restore", tmp_path / "log" if source == "export" else "--from-database"]
    tower(world, *restore, status=2)
    tower(world, *restore, "--log-key-lost")

    world.sign_in_again()
    ok(world.ops.post("/v1/house/resume", reason="checked"))
    ok(world.operator.post(f"{ada.path}/withdrawals", amount=purse, reference="out"))
    tower(world, "reconcile")
    tower(world, "export", "--out", tmp_path / "after")
    report = verify_export(tmp_path / "after", world.credentials["log_key"], [kept])
    assert (report.ok, "lost_log_keys" in [each.kind for each in report.unvouched]) == (True, True)
