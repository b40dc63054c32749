import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import closing

import pytest
import redis

from ops.client.api import Client, is_up
from ops.errors import CouldNotRun
from ops.local import redis_program
from ops.local.folder import DataFolder
from ops.local.processes import OWN_COMMAND, free_port, is_free
from tests.forks.process import forked_command
from tests.stack import Stack, eventually, run_command, seat_a_player, start_command

ONLY_THE_API = ("--workers=0", "--processes=1", "--shards=1")


def play_until_verified(operator, seat):
    number = seat.cash_out(seat.player["hand"] or seat.bet(15))["number"]
    eventually(lambda: operator.get(f"{seat.path}/hands/{number}")["verification"] == "verified")


def parts_of(stack):
    """The process ids of Redis, the API and the worker that this `up` started."""
    listing = subprocess.check_output(["ps", "-ww", "-eo", "ppid=,pid=,args="], text=True)
    rows = (line.split(None, 2) for line in listing.splitlines())
    own = str(stack.process.pid)
    return [int(pid) for parent, pid, args in rows if parent == own and "read _" not in args]


def redis_port(stack):
    return int(stack.credentials["redis_url"].rpartition(":")[2])


def test_every_coin_survives_the_death_of_each_part_and_of_up_itself(tmp_path):
    """The first `up` is no fork, so that its children are the parts themselves."""
    with Stack(tmp_path / "data", "--processes=1", command=OWN_COMMAND) as stack:
        operator = stack.client("operator", patience=60)
        seat, parts = seat_a_player(operator), parts_of(stack)
        assert len(parts) == 3
        for part in parts:
            os.kill(part, signal.SIGKILL)
        eventually(lambda: stack.output.count("restarting it") >= 3)
        play_until_verified(operator, seat)
        seat.bet(30)
        before = operator.get(seat.path)
        os.kill(stack.process.pid, signal.SIGKILL)
        eventually(lambda: is_free(stack.port) and is_free(redis_port(stack)))

    old_port = socket.create_server(("127.0.0.1", redis_port(stack)))
    with old_port, Stack(stack.data_dir, "--processes=1") as stack:
        assert stack.client("operator").get(seat.path) == before
    assert stack.output.endswith("Stopped.\n")
    assert is_free(stack.port) and is_free(redis_port(stack))

    never = run_command("up", "--demo", "--data-dir", stack.data_dir, "--port", stack.port)
    assert (never.returncode, "created with demo = False" in never.stderr) == (2, True)


def test_a_ctrl_c_that_arrives_during_a_finalizer_still_stops_up(tmp_path):
    command = forked_command("tests.e2e.interrupted_up")
    with Stack(tmp_path / "data", *ONLY_THE_API, command=command) as stack:
        eventually(lambda: stack.output.endswith("Stopped.\n"))
        assert "Exception ignored" in stack.output


def test_a_folder_that_has_lost_its_redis_is_told_how_to_restore(tmp_path):
    folder = DataFolder(tmp_path)
    folder.save_credentials({"redis_url": f"redis://:{'0' * 48}@127.0.0.1:{free_port()}"})
    for command in ("up", "doctor"):
        refused = run_command(command, "--data-dir", tmp_path, FORTUNES_TOWER_PORT=free_port())
        assert (refused.returncode, "restore --from-database" in refused.stderr) == (2, True)


def test_redis_is_durable_private_and_on_loopback(stack):
    with redis.Redis.from_url(stack.credentials["redis_url"]) as client:
        settings = client.config_get("appendonly", "appendfsync", "bind")
    assert settings == {"appendonly": "yes", "appendfsync": "always", "bind": "127.0.0.1"}
    stranger = redis.Redis.from_url(f"redis://127.0.0.1:{redis_port(stack)}")
    with stranger, pytest.raises(redis.AuthenticationError):
        stranger.ping()
    for name in ("credentials.json", "secrets.json", "redis/redis.conf"):
        assert (stack.data_dir / name).stat().st_mode & 0o077 == 0


def test_a_demo_starts_with_a_week_of_verified_hands(stack):
    auditor, path = stack.client("auditor"), "/v1/players/demo-01/hands"
    eventually(lambda: {hand["verification"] for hand in auditor.items(path)} == {"verified"})
    assert len({hand["settled_at"][:10] for hand in auditor.items(path)}) >= 4
    assert "Warning: Table 'diamond'" in stack.output


def test_a_folder_in_use_and_a_busy_port_get_plain_messages(tmp_path):
    other = {"FORTUNES_TOWER_DATA_DIR": tmp_path / "other"}
    with Stack(tmp_path / "data", *ONLY_THE_API) as stack:
        in_use = run_command("up", "--data-dir", stack.data_dir, "--port", free_port())
        busy = run_command("up", **other, FORTUNES_TOWER_PORT=stack.port)
    assert (in_use.returncode, busy.returncode) == (2, 2)
    assert in_use.stderr.startswith(f"Error: The data folder {stack.data_dir} is in use")
    assert busy.stderr.startswith(f"Error: Port {stack.port} on 127.0.0.1 is in use")


def test_init_serve_and_work_run_the_parts_separately(connection, redis_url, tmp_path):
    port, folder = free_port(), ["--data-dir", str(tmp_path)]
    created = run_command("init", *folder, "--redis-url", redis_url, "--shards", 2, "--json")
    credentials = DataFolder(tmp_path).credentials()
    assert json.loads(created.stdout)["log_key"] == credentials["log_key"]
    assert "already holds" in run_command("init", *folder).stderr

    url = f"http://127.0.0.1:{port}"
    parts = [
        start_command(tmp_path / f"{part[0]}.log", *part, *folder)
        for part in (["serve", "--port", str(port)], ["work"])
    ]
    try:
        parts[0].wait_until(lambda: is_up(url), 120)
        with closing(Client(url, credentials["operator"])) as operator:
            play_until_verified(operator, seat_a_player(operator))
    finally:
        for part in parts:
            part.stop()
    requests = [
        json.loads(line) for line in parts[0].log.read_text().splitlines() if line[0] == "{"
    ]
    assert {"POST /v1/players 201"} <= {"{method} {path} {status}".format_map(r) for r in requests}
    assert credentials["operator"] not in parts[0].log.read_text()

    connection.call("FLUSHALL")
    lost = run_command("init", *folder)
    assert (lost.returncode, DataFolder(tmp_path).credentials()) == (2, credentials)


def fake_server(folder, name, says):
    (folder / name).write_text(f"#!/bin/sh\necho '{says}'\n")
    (folder / name).chmod(0o755)


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    """Only Redis 6 is on PATH, and the installer fails."""
    fake_server(tmp_path, "redis-server", "Redis server v=6.2.7 sha=0")
    fake_server(tmp_path, "python", "no route to host")
    monkeypatch.setenv("PATH", str(tmp_path))
    for cache in ("XDG_CACHE_HOME", "HOME"):  # on Linux, and on macOS
        monkeypatch.setenv(cache, str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    return tmp_path


def test_an_old_server_is_passed_over_and_families_do_not_mix(bare_machine):
    fake_server(bare_machine, "valkey-server", "Valkey server v=8.1.0 sha=0")
    assert redis_program.find_server() == ("valkey", bare_machine / "valkey-server")
    with pytest.raises(CouldNotRun, match="made by redis-server"):
        redis_program.find_server("redis")


def test_when_no_server_can_be_had_the_message_says_what_to_install(bare_machine):
    with pytest.raises(CouldNotRun, match=r"(?s)no route to host.*apt install redis-server"):
        redis_program.find_server()
