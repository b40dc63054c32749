import json

import pytest
from click.testing import CliRunner

from ops.cli import main
from ops.local.processes import free_port
from service.store.redis.keys import keys_of
from tests.chaos.layouts import Single
from tests.servers import running, world_on
from tests.stack import run_command


@pytest.fixture
def servers(tmp_path):
    with running(Single, tmp_path) as started:
        world_on(started)
        yield started


def invoke(servers, *args):
    folder = servers.site.folder / "data"
    store = ["--data-dir", folder, "--redis-url", servers.url, "--queue-url", servers.queue_url]
    return CliRunner().invoke(main, [args[0], *map(str, [*store, *args[1:]])])


def doctor(servers, *args):
    """Its exit status, and all that it found but the shipped tables' edges."""
    result = invoke(servers, "doctor", "--json", *args)
    found = {(it["severity"], it["check"]) for it in json.loads(result.stdout)["concerns"]}
    return result.exit_code, found - {("warning", "player-edge")}


def test_each_setting_that_could_lose_or_evict_events_is_found(servers):
    (node,) = servers.nodes
    assert doctor(servers) == (0, set())
    for name, value in [
        ("appendfsync", "everysec"),
        ("no-appendfsync-on-rewrite", "yes"),
        ("maxmemory-policy", "allkeys-lru"),
        ("maxmemory-policy", "volatile-ttl"),
        ("aof-load-truncated", "yes"),
        ("appendonly", "no"),
    ]:
        _, safe = node.ask("CONFIG", "GET", name)
        node.ask("CONFIG", "SET", name, value)
        assert doctor(servers) == (1, {("danger", name)})
        assert doctor(servers, "--allow-unsafe-store") == (0, {("danger", name)})
        node.ask("CONFIG", "SET", name, safe)


def test_a_default_user_without_rights_is_a_danger_wherever_it_makes_a_restart_drop_events(servers):
    (node,) = servers.nodes
    users = servers.site.folder / "users.acl"
    users.write_text(users.read_text().replace("default off ~* &* +@all", "default off"))
    node.ask("ACL", "SETUSER", "default", "reset")
    found, keys = doctor(servers), node.ask("KEYS", "ft:log:*")
    node.kill()
    node.start()
    if node.ask("KEYS", "ft:log:*") != keys:
        assert found == (1, {("danger", "default-user")})
    else:
        pytest.skip("This server loads its append-only file whatever the default user may do.")


def test_a_server_that_hides_its_settings_is_not_taken_on_trust(servers):
    (node,) = servers.nodes
    node.ask("ACL", "SETUSER", "tower", "-config|get")
    unchecked = {("danger", "unchecked")}
    assert doctor(servers) == (1, unchecked)
    assert doctor(servers, "--waive", "unchecked") == (0, unchecked)
    node.ask("CONFIG", "SET", "appendonly", "no", "maxmemory-policy", "allkeys-lru")
    from_info = {("danger", "appendonly"), ("danger", "maxmemory-policy")}
    assert doctor(servers, "--waive", "unchecked") == (1, unchecked | from_info)


def test_what_is_unwise_but_loses_nothing_is_a_warning(servers):
    (node,) = servers.nodes
    node.ask("CONFIG", "SET", "maxmemory", int(node.info()["used_memory"]))
    (servers.site.folder / "data" / "secrets.json").chmod(0o644)
    servers.queue.kill()
    assert doctor(servers) == (0, {("warning", it) for it in ("memory", "permissions", "queue")})


def test_missing_secrets_are_a_danger_that_cannot_be_accepted(servers):
    secrets = servers.site.folder / "data" / "secrets.json"
    secrets.rename(secrets.with_suffix(".old"))
    assert doctor(servers, "--allow-unsafe-store") == (1, {("danger", "store")})


def test_a_lost_sqlite_file_is_named_with_the_way_to_replace_it(servers):
    file = servers.site.folder / "data" / "database.sqlite"
    file.rename(file.with_suffix(".old"))
    result = invoke(servers, "doctor")
    assert (result.exit_code, str(file) in result.stdout, "`refill`" in result.stdout) == (
        1,
        True,
        True,
    )


def test_a_foreign_entry_in_a_stream_is_a_danger_that_only_admin_can_remove(servers):
    servers.nodes[0].ask("XADD", keys_of(1).stream, "*", "hello", "world")
    assert doctor(servers) == (1, {("danger", "store")})
    store = ["--data-dir", str(servers.site.folder / "data"), "--redis-url", servers.url]
    as_tower = CliRunner().invoke(main, ["rebuild", "--discard-foreign", *store])
    assert (as_tower.exit_code, "admin user" in as_tower.stderr) == (2, True)


def test_without_a_data_folder_it_still_judges_redis(servers, tmp_path):
    assert doctor(servers, "--data-dir", tmp_path / "none") == (0, {("warning", "store")})


def test_doctor_could_not_run_without_a_redis(servers):
    servers.nodes[0].kill()
    result = invoke(servers, "doctor")
    assert (result.exit_code, "Redis did not answer" in result.stderr) == (2, True)


@pytest.mark.parametrize("command", ["serve", "work", "up"])
def test_nothing_starts_on_a_redis_that_could_lose_events(servers, command):
    servers.nodes[0].ask("CONFIG", "SET", "appendfsync", "everysec")
    store = ["--data-dir", servers.site.folder / "data", "--redis-url", servers.url]
    result = run_command(command, *store, FORTUNES_TOWER_PORT=free_port())
    assert result.returncode == 2
    assert "Set `appendfsync always`" in result.stderr
    assert "--waive appendfsync" in result.stderr
