"""The settings that all processes share: what a start may give, and what running ones follow."""

import json
import shutil
from contextlib import closing

import pytest
import structlog
from sqlalchemy import delete

from ops.admin.shared_settings import change_settings, join_settings
from ops.errors import CouldNotRun
from service.domain.player.commands import EnsureAccount
from service.recovery.new_store import Charter
from service.refusals import InvalidValue
from service.store.database.connection import Change, DatabaseUnavailable
from service.store.database.settings import TABLE
from service.store.redis.bookmarks import SETTINGS
from service.store.shared_settings import SettingsUnreadable, SharedSettings
from service.wallet.signing import new_secret
from tests.brands import UK, with_brands
from tests.e2e.cli.command import run
from tests.faulty_wallet.server import FaultyWallet
from tests.seamless import START, SeamlessAccount, seamless_world
from tests.witness import SpecWitness, policy_of
from tests.world import World, ok, refusal

LIVE, SANDBOX = "http://127.0.0.1:1/live", "http://127.0.0.1:1/sandbox"
SECRET = new_secret()


def start(world, up=False, **options):
    """The settings in force for a server that starts with these options alone."""
    bare = dict.fromkeys(SharedSettings.__struct_fields__) | {"wallet_secret": SECRET}
    casino = world.another_process(**bare | options)
    casino.shared.load()
    join_settings(casino, changes_safe_ones=up)
    return casino.shared.current()


def lose_database(world, monkeypatch):
    def fail(*_, **__):
        raise DatabaseUnavailable("The database is away.")

    monkeypatch.setattr(world.casino.database, "read", fail)


@pytest.mark.on_both_databases
def test_the_first_process_to_give_an_option_records_it_for_all(world):
    start(world, wallet_url=LIVE)
    start(world, wallet_url=LIVE, keep_events=100)
    recorded = SharedSettings(wallet_url=LIVE, keep_events=100)
    assert (start(world), world.casino.shared.current()) == (recorded, recorded)


@pytest.mark.parametrize(
    ("name", "first", "other"), [("wallet_url", LIVE, SANDBOX), ("idle_seconds", 60, 61)]
)
def test_another_value_is_refused_with_the_way_to_change_it(world, name, first, other):
    start(world, **{name: first})
    with pytest.raises(CouldNotRun, match=f"settings set {name.replace('_', '-')} {other}`"):
        start(world, **{name: other})
    assert start(world) == SharedSettings(**{name: first})


def test_an_export_and_the_secrets_bring_back_the_wallet_s_url(world, tmp_path, redis_url):
    start(world, wallet_url=LIVE)
    store = ("--redis-url", redis_url, "--data-dir")
    assert run("export", "--out", tmp_path / "log", *store, world.settings.data_dir).exit_code == 0
    world.connection.call("FLUSHALL")
    (new := tmp_path / "new").mkdir()
    shutil.copy(world.casino.vault.path, new)
    restored = run("restore", tmp_path / "log", "--json", *store, new)
    assert (json.loads(restored.stdout)["epoch"], restored.stderr) == (2, "")
    assert f"wallet-url is {LIVE}" in run("work", "--wallet-url", SANDBOX, *store, new).stderr


def test_up_changes_only_what_puts_no_money_at_risk(world):
    start(world, wallet_url=LIVE, replicas=1, idle_seconds=60)
    for risky in ({"wallet_url": SANDBOX}, {"replicas": 0}):
        with pytest.raises(CouldNotRun, match="Leave the option out"):
            start(world, up=True, idle_seconds=4, **risky)
    assert start(world, up=True, idle_seconds=5) == SharedSettings(LIVE, {}, 1, 5)


def test_a_process_needs_the_wallet_s_secret_which_no_store_holds(world):
    start(world, wallet_url=LIVE)
    with pytest.raises(InvalidValue, match="FORTUNES_TOWER_WALLET_SECRET"):
        start(world, wallet_secret="")
    assert SECRET.encode() not in world.connection.call("GET", SETTINGS)


@pytest.mark.parametrize("tampering", ["deleted", "forged", "put back", "of another type"])
def test_a_record_that_redis_has_wrong_comes_back_from_the_database(world, tampering):
    start(world, wallet_url=SANDBOX)
    older = world.connection.call("GET", SETTINGS)
    change_settings(world.casino, {"wallet_url": LIVE})
    true = world.connection.call("GET", SETTINGS)
    writes = {
        "deleted": [("DEL", SETTINGS)],
        "forged": [("SET", SETTINGS, true.replace(b"live", b"sandbox"))],
        "put back": [("SET", SETTINGS, older)],
        "of another type": [("DEL", SETTINGS), ("RPUSH", SETTINGS, "")],
    }
    world.connection.run(writes[tampering])
    assert world.casino.shared.current().wallet_url == LIVE
    world.casino.shared.sync()
    assert world.connection.call("GET", SETTINGS) == true

    world.connection.run(writes[tampering])
    with pytest.raises(CouldNotRun, match=f"is {LIVE}"):
        start(world, wallet_url=SANDBOX)


def test_a_warning_stays_out_of_a_command_s_output(world, capsys):
    start(world, wallet_url=LIVE)
    world.connection.call("DEL", SETTINGS)
    structlog.reset_defaults()  # as in a new process
    world.another_process().shared.sync()
    printed = capsys.readouterr()
    assert (printed.out, "settings put back" in printed.err) == ("", True)


def test_a_new_database_gets_the_record_from_redis(world):
    start(world, wallet_url=LIVE)
    world.casino.database.write([Change(delete(TABLE))])
    world.casino.shared.sync()
    world.connection.call("DEL", SETTINGS)
    (world.settings.data_dir / "checkpoints" / "settings").unlink()
    assert start(world).wallet_url == LIVE


def test_the_data_folder_has_the_record_when_both_stores_have_lost_it(world):
    start(world, wallet_url=LIVE)
    world.casino.database.write([Change(delete(TABLE))])
    world.connection.call("DEL", SETTINGS)
    with pytest.raises(CouldNotRun, match=f"is {LIVE}"):
        start(world, wallet_url=SANDBOX)


def test_without_the_database_a_process_starts_only_on_an_authentic_record(world, monkeypatch):
    start(world, wallet_url=LIVE)
    lose_database(world, monkeypatch)
    assert start(world).wallet_url == LIVE
    world.connection.call("DEL", SETTINGS)
    with pytest.raises(SettingsUnreadable):
        start(world)


def test_a_forged_record_is_not_taken_for_none(world):
    world.connection.call("SET", SETTINGS, '{"revision":1}')
    with pytest.raises(SettingsUnreadable):
        start(world, wallet_url=SANDBOX)


@pytest.mark.parametrize("listed", [False, True])
def test_a_store_with_seamless_accounts_is_never_without_a_wallet(
    connection, tmp_path, clock, listed
):
    with seamless_world(connection, tmp_path, clock) as world:
        SeamlessAccount(world)
        world.casino.shared.change({"keep_events": "all"})  # as an upgrade may
        if listed:
            world.run_workers()
        with pytest.raises(CouldNotRun, match="has seamless accounts"):
            start(world)
        start(world, wallet_url=world.wallet.url)
        with pytest.raises(CouldNotRun, match="has seamless accounts"):
            change_settings(world.casino, {"wallet_url": None})


def test_a_brand_s_wallet_is_recorded_and_guarded_like_the_main_one(connection, tmp_path, clock):
    def start_uk(url, secret=SECRET, **more):
        own = {"brand_wallet_urls": url and {"uk": url}, "brand_wallet_secrets": {"uk": secret}}
        return start(world, **own | more)

    with closing(World(connection, tmp_path, clock)) as world:
        with_brands(world, UK).casino.players.execute("uk:1", EnsureAccount(brand="uk"), "staff:x")
        with pytest.raises(CouldNotRun, match=r"uk has seamless.*FORTUNES_TOWER_WALLET_URL_UK"):
            start_uk(None)
        with pytest.raises(CouldNotRun, match="--waive wallet-tls"):
            start_uk("http://wallet.example")
        assert start_uk(LIVE).wallet_urls == start_uk(None).wallet_urls == {"uk": LIVE}
        with pytest.raises(CouldNotRun, match=f"settings set wallet-url-uk {SANDBOX}"):
            start_uk(SANDBOX, up=True)
        with pytest.raises(InvalidValue, match="FORTUNES_TOWER_WALLET_SECRET_UK"):
            start_uk(None, secret="")
        world.run_workers()
        assert start_uk(None).wallet_urls == {"uk": LIVE}
        with pytest.raises(CouldNotRun, match="uk has seamless accounts"):
            change_settings(world.casino, {"wallet_url_uk": None})


def test_a_running_server_follows_a_change(connection, tmp_path, clock):
    with seamless_world(connection, tmp_path, clock) as world, FaultyWallet(START) as moved:
        moved.secret = world.wallet.secret
        player, changes = SeamlessAccount(world), {"wallet_url": moved.url, "idle_seconds": 60}
        change_settings(world.another_process(), changes)
        with closing(world.casino.wallets):
            assert ok(player.bet())["hand"]["expires_at"] == "2026-03-04T12:01:00.000Z"
        assert (player.balance, moved.accounts.balances[player.id]) == (START, START - 15)


def test_a_running_server_that_lacks_a_new_wallet_s_secret_opens_no_account(world):
    change_settings(world.another_process(), {"wallet_url": LIVE})
    launch = {"player": "ada", "session": "1", "wallet": "seamless"}
    assert refusal(world.operator.post("/v1/sessions", **launch)) == (503, "key_missing")


def test_a_wallet_beyond_loopback_needs_tls_or_a_waiver(world):
    plain = "http://wallet.example"
    with pytest.raises(CouldNotRun, match="--waive wallet-tls"):
        start(world, wallet_url=plain)
    assert start(world, wallet_url=plain, waived_checks=("wallet-tls",)).wallet_url == plain


def test_a_demo_takes_no_wallet(connection, tmp_path, clock):
    refused = run("up", "--demo", "--wallet-url", LIVE, "--data-dir", tmp_path / "new")
    assert (refused.exit_code, list(tmp_path.iterdir())) == (2, [])
    demo = World(connection, tmp_path, clock, Charter(shards=1, demo=True))
    with closing(demo), pytest.raises(CouldNotRun, match="A demo takes no wallet"):
        start(demo, wallet_url=LIVE)


def test_the_command_shows_and_changes_the_settings(connection, redis_url, tmp_path):
    def tower(*args):
        return run(*args, "--data-dir", tmp_path / "data", "--redis-url", redis_url, "--json")

    assert tower("init", "--shards", 1).exit_code == 0
    with SpecWitness("a", lambda: 0) as witness:
        (tmp_path / "policy").write_text(policy := policy_of(witness))
    changes = {"replicas": 1, "keep-events": "1,000", "witness-policy": tmp_path / "policy"}
    assert [tower("settings", "set", *each).exit_code for each in changes.items()] == [0, 0, 0]
    assert tower("settings", "set", "keep-events", 99).exit_code == 2
    assert "0 of the 1 required replicas" in tower("witnesses").stderr
    assert "settings set replicas 0" in tower("witnesses", "--replicas", 0).stderr
    connection.call("FLUSHALL")
    assert "0 of the 1 required replicas" in tower("restore", "--from-database").stderr
    assert tower("settings", "reset", "replicas").exit_code == 0
    assert tower("restore", "--from-database").exit_code == 0
    assert json.loads(tower("settings", "show").stdout) == {
        "wallet_url": None,
        "replicas": 0,
        "idle_seconds": 86400,
        "keep_events": 1000,
        "clock_allowance": 60,
        "witness_policy": policy,
        "witness_seconds": 60,
    }
