"""A store has one live home: what a copy of its data folder may do, and what is no copy."""

import json
import os
import shutil
import signal
import sqlite3
import threading
import time
from contextlib import closing
from datetime import timedelta

import pytest

from ops.audit.exports import export_store
from ops.cli._store import opened
from ops.local import home
from ops.local.folder import DataFolder, store_urls
from service.clock import later, now
from service.domain.events.player import Withdrawn
from service.refusals import Conflict
from service.settings import Settings
from tests.e2e.cli.command import run
from tests.faulty_wallet.server import WalletFault
from tests.forgery import EXPORT, FROZEN, Forgery
from tests.seamless import SeamlessAccount, seamless_world
from tests.stack import Stack, eventually
from tests.world import StoppedClock, World, ok

IS_COPY = "is a copy of a store's data folder"
OPENING_THE_STORE = [
    *("clock", "doctor", "export --out out", "init", "keys list", "keys rotate seed", "rebuild"),
    *("reconcile", "refill", "restore --adopt", f"restore {EXPORT}", "serve", "up", "witnesses"),
    *("work", "settings show"),
]
OVER_AN_HOUR = timedelta(minutes=61)
QUICKLY = 0.05  # seconds between two looks at the folder


@pytest.fixture
def live(connection, redis_url, database, tmp_path):
    """A store on a real Redis, in a folder that names it, as `init` leaves one."""
    urls = {"redis_url": redis_url, "database_url": database}
    with closing(World(connection, tmp_path / "live", now, **urls)) as world:
        yield settled(world)


def settled(world):
    world.folder = world.settings.data_dir
    DataFolder(world.folder).save_credentials(world.credentials | store_urls(world.settings))
    tower(world.folder, "clock")
    return world


def tower(folder, *args, status=0, env=None):
    result = run(*args, "--data-dir", folder, env=env)
    assert result.exit_code == status, result.output
    return result


def copy_of(folder, name="copy"):
    return shutil.copytree(folder, folder.with_name(name))


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def connections_to(world):
    stats = world.connection.topology.primaries()[0].ask("INFO", "stats")
    return next(line for line in stats.split() if line.startswith(b"total_connections_received"))


@pytest.fixture
def folder(tmp_path):
    """The least that counts as a home."""
    made = DataFolder(tmp_path / "data")
    made.save_credentials({"redis_url": ""})
    with home.at_home(made):
        pass
    return made.path


def is_copy(path):
    return home.is_copy(DataFolder(path))


def test_a_rename_a_chown_and_a_database_put_back_make_no_copy(folder):
    renamed = folder.rename(folder.with_name("renamed"))
    (renamed / "database.sqlite").write_bytes(b"put back")
    for path in (renamed, *renamed.iterdir()):
        os.chown(path, os.getuid(), os.getgid())
    assert (is_copy(renamed), home.is_home(DataFolder(renamed))) == (False, True)


def test_a_copy_is_known_however_it_was_made(folder):
    linked = shutil.copytree(folder, folder.with_name("linked"), copy_function=os.link)
    (partial := copy_of(folder, "partial")).joinpath("home.json").unlink()
    (damaged := copy_of(folder, "damaged")).joinpath("home.json").write_text("{")
    assert [*map(is_copy, (copy_of(folder), linked, partial, damaged))] == [True] * 4


@pytest.mark.parametrize("deleted_first", [True, False])
def test_a_backup_that_is_put_back_in_the_same_place_is_a_copy(folder, deleted_first):
    backup = copy_of(folder)
    with home.at_home(DataFolder(folder)):
        pass
    if deleted_first:
        shutil.rmtree(folder)
    shutil.copytree(backup, folder, dirs_exist_ok=True)
    assert is_copy(folder)


def test_a_backup_that_was_written_over_the_folder_cannot_pass_for_a_move(folder):
    (folder / "database.sqlite").touch()
    backup = copy_of(folder)
    with home.at_home(DataFolder(folder)):
        pass
    shutil.copytree(backup, folder, dirs_exist_ok=True)
    assert "has not moved" in tower(folder, "moved", status=2).stderr


def test_a_command_that_ends_beside_a_server_does_not_make_a_backup_look_stopped(folder):
    (folder / "redis").mkdir()
    with home.at_home(DataFolder(folder), renew_seconds=3600):
        with home.at_home(DataFolder(folder)):
            pass
        backup = copy_of(folder)
    shutil.rmtree(folder)
    assert "while the store ran" in tower(backup, "moved", status=2).stderr


def test_an_old_backup_of_a_stopped_store_passes_for_a_move_only_on_request(folder):
    (folder / "redis").mkdir()
    backup = copy_of(folder)
    shutil.rmtree(folder)
    aged = json.loads((backup / "home.json").read_text()) | {"at": later(now(), -OVER_AN_HOUR)}
    (backup / "home.json").write_text(json.dumps(aged))
    assert "may be a backup" in tower(backup, "moved", status=2).stderr
    assert is_copy(backup)
    tower(backup, "moved", "--long-stopped")
    assert not is_copy(backup)


def test_a_drill_does_not_try_the_file_that_a_move_to_postgresql_left_behind(folder):
    (folder / "database.sqlite").touch()
    DataFolder(folder).save_credentials({"redis_url": "", "database_url": "postgresql:///tower"})
    assert "holds no backup" in tower(copy_of(folder), "drill", status=2).stderr


def test_a_lost_databases_wal_file_is_not_played_into_its_backup(folder):
    file, backup = folder / "database.sqlite", folder / "backup"
    with closing(sqlite3.connect(file, isolation_level=None)) as lost:
        lost.executescript(f"PRAGMA journal_mode = WAL; CREATE TABLE a (b); VACUUM INTO '{backup}'")
        left_behind = (folder / "database.sqlite-wal").read_bytes()
    shutil.copy(backup, file)
    (folder / "database.sqlite-wal").write_bytes(left_behind)
    for command in ("refill", "up"):
        assert "-wal is another database's" in tower(folder, command, status=2).stderr
    assert file.read_bytes() == backup.read_bytes()


def test_a_half_edited_file_does_not_end_the_watch_on_the_folder(folder):
    credentials = (folder / "credentials.json").read_bytes()
    with home.at_home(DataFolder(folder), QUICKLY):
        (folder / "credentials.json").write_text("{")
        time.sleep(4 * QUICKLY)
        (folder / "credentials.json").write_bytes(credentials)
        before = (folder / "home.json").read_bytes()
        eventually(lambda: (folder / "home.json").read_bytes() != before)


def test_a_process_stops_when_a_backup_is_put_back_under_it(folder):
    backup, stopped = copy_of(folder), threading.Event()
    usual = signal.signal(signal.SIGTERM, lambda *_: stopped.set())
    try:
        with home.at_home(DataFolder(folder), QUICKLY):
            eventually(
                lambda: shutil.copytree(backup, folder, dirs_exist_ok=True) and stopped.wait(1)
            )
    finally:
        signal.signal(signal.SIGTERM, usual)
    assert is_copy(folder)


def test_no_command_opens_the_store_from_a_copy(live, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy = copy_of(live.folder)
    before = files_in(copy), connections_to(live)
    for command in OPENING_THE_STORE:
        assert IS_COPY in tower(copy, *command.split(), status=2).stderr
    assert (files_in(copy), connections_to(live)) == before


@pytest.mark.on_both_databases
def test_a_drill_in_a_copy_reaches_neither_the_live_redis_nor_the_database(live, tmp_path):
    ada = live.seat()
    ada.play()
    tower(live.folder, "export", "--out", tmp_path / "log")
    copy, log = copy_of(live.folder), live.whole_log()
    named = {
        f"FORTUNES_TOWER_{name.upper()}": url for name, url in store_urls(live.settings).items()
    }
    before = files_in(copy), connections_to(live)
    result = json.loads(tower(copy, "drill", tmp_path / "log", "--json", env=named).stdout)
    assert (files_in(copy), connections_to(live)) == before
    assert result | {"seconds": 0} == {
        "ok": True,
        "store": live.casino.house.current().store,
        "events": len(log),
        "left_behind": 0,
        "problems": [],
        "seconds": 0,
    }
    live.casino.database.check_now()
    ada.play()
    tower(live.folder, "reconcile")


def test_a_copy_with_the_live_wallet_pays_no_open_hand(connection, redis_url, tmp_path):
    with seamless_world(connection, tmp_path / "live", now, redis_url=redis_url) as world:
        player = SeamlessAccount(settled(world))
        ok(player.bet(30, player.lucky_seed()))
        tower(world.folder, "export", "--out", tmp_path / "log")
        copy, balance = copy_of(world.folder), player.balance
        wallet = {
            "FORTUNES_TOWER_WALLET_URL": world.wallet.url,
            "FORTUNES_TOWER_WALLET_SECRET": world.wallet.secret,
        }
        assert IS_COPY in tower(copy, "up", status=2, env=wallet).stderr
        said = tower(copy, "drill", env=wallet).output
        assert (player.balance, player.server_seed() in said) == (balance, False)
        assert ok(player.cash_out())["hand"]["outcome"] == "cashed_out"


def test_a_credit_that_was_owed_at_the_backup_does_not_fail_a_drill(connection, tmp_path):
    yesterday = StoppedClock(later(now(), -timedelta(days=1)))
    with seamless_world(connection, tmp_path / "live", yesterday) as world:
        world.wallet.fail(WalletFault.DOWN, "credit")
        SeamlessAccount(world).play()
        export_store(world.casino, tmp_path / "log")
    assert "the books balance" in tower(tmp_path / "live", "drill", tmp_path / "log").stdout


def test_a_drill_fails_on_an_export_that_was_changed(tmp_path):
    (forgery := Forgery()).change_bytes("cy", 3, b"5000", b"9000")
    assert "has faults" in tower(FROZEN, "drill", forgery.write(tmp_path / "log"), status=1).stderr


def test_a_drill_says_that_the_backup_of_the_secrets_is_out_of_date(tmp_path):
    secrets = json.loads((FROZEN / "secrets.json").read_text())
    (tmp_path / "secrets.json").write_text(json.dumps(secrets | {"seed_keys": []}))
    assert "The secrets lack the seed key" in tower(tmp_path, "drill", EXPORT, status=1).stdout
    assert [path.name for path in tmp_path.iterdir()] == ["secrets.json"]


def test_after_a_move_the_old_folder_cannot_trim_redis(live):
    live.seat()
    live.run_workers()
    copy = copy_of(live.folder)
    elsewhere = live.folder.rename(live.folder.with_name("on-another-machine"))
    tower(copy, "moved")
    assert "not the store's own database" in tower(elsewhere, "rebuild", status=2).stderr
    tower(copy, "reconcile")


def test_a_copy_that_lacks_trimmed_events_cannot_take_the_store_over(live):
    ada = live.seat()
    copy = copy_of(live.folder)
    for _ in range(5):
        ada.play()
    live.run_workers()
    live.another_process(keep_events=5).trimmer.trim()
    live.close()
    elsewhere = live.folder.rename(live.folder.with_name("on-another-machine"))
    assert "database" in tower(copy, "moved", status=2).stderr
    assert is_copy(copy)
    tower(elsewhere, "reconcile")


@pytest.mark.on_both_databases
def test_a_move_on_one_machine_retires_the_old_folder_unless_that_has_gone_on(live):
    stale = copy_of(live.folder, "stale")
    with home.at_home(DataFolder(live.folder)):
        assert "is running in" in tower(stale, "moved", status=2).stderr
        assert "is running in" in tower(stale, "restore", "--from-copy", "--adopt", status=2).stderr
    assert "has been used since" in tower(stale, "moved", status=2).stderr
    tower(copy := copy_of(live.folder), "moved")
    assert [*map(is_copy, (live.folder, stale, copy))] == [True, True, False]


def test_a_further_machine_needs_only_the_secrets(live, tmp_path):
    (tmp_path / "second").mkdir()
    shutil.copy(live.folder / "secrets.json", tmp_path / "second")
    with home.at_home(DataFolder(tmp_path / "second")):
        pass
    assert not is_copy(copy_of(tmp_path / "second"))


def test_a_backup_that_has_lain_for_a_month_can_be_gone_on_from(connection, redis_url, tmp_path):
    long_ago = StoppedClock(later(now(), -timedelta(days=30)))
    with closing(World(connection, tmp_path / "live", long_ago, redis_url=redis_url)) as world:
        world.seat().play()
        world.run_workers()
    DataFolder(tmp_path / "live").save_credentials({"redis_url": redis_url})
    tower(tmp_path / "live", "clock", status=1)
    tower(copy := copy_of(tmp_path / "live"), "restore", "--from-copy")
    assert [*map(is_copy, (tmp_path / "live", copy))] == [True, False]


def test_money_is_not_withdrawn_twice_from_a_folder_that_was_put_back(tmp_path):
    data, withdrawal = tmp_path / "data", {"amount": 5000, "reference": "out"}
    with Stack(data, "--processes", "1", "--currency", "EUR", "--decimals", "2") as stack:
        operator = stack.client("operator")
        operator.post("/v1/players", id="ada")
        operator.post("/v1/players/ada/deposits", amount=5000, reference="in")
        commitment = operator.get("/v1/players/ada")["commitment"]
        backup = shutil.copytree(data, tmp_path / "backup", ignore=shutil.ignore_patterns(".*"))
        operator.post("/v1/players/ada/withdrawals", **withdrawal)
    shutil.copytree(backup, data, dirs_exist_ok=True)

    assert IS_COPY in tower(data, "up", status=2).stderr
    assert "while the store ran" in tower(data, "moved", status=2).stderr
    tower(data, "drill")
    tower(data, "restore", "--from-copy")
    with opened(Settings(data_dir=data, redis_url="")) as casino:
        casino.seed_retirement.run()
        assert casino.players.get("ada")[0].seed.commitment != commitment
        with pytest.raises(Conflict, match="restore"):
            casino.players.execute("ada", Withdrawn(5000, "again", None), "staff:operator-epoch-2")
    tower(data, "reconcile")
