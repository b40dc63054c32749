"""The last commit, as a stranger would get it."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from ops.client.api import Client, is_up
from ops.client.seat import Seat
from ops.local.processes import Process, free_port
from tests.examples import run_examples
from tests.installs import Installation
from tests.stack import ROOT, environment, eventually

pytestmark = pytest.mark.install


@pytest.fixture
def clone(tmp_path):
    subprocess.run(["git", "clone", "--quiet", ROOT, tmp_path / "clone"], check=True)
    return tmp_path / "clone"


def path_without_redis(folder):
    """A PATH with every program of this machine but its Redis and Valkey servers."""
    folder.mkdir()
    for place in filter(Path.is_dir, map(Path, os.get_exec_path())):
        for name in (program.name for program in place.iterdir()):
            if not name.startswith(("redis", "valkey")) and not (folder / name).is_symlink():
                (folder / name).symlink_to(place / name)
    return folder


def test_make_run_takes_a_clone_to_a_verified_hand_on_a_machine_without_redis(clone, tmp_path):
    port, log = free_port(), tmp_path / "make.log"
    url, path = f"http://127.0.0.1:{port}", path_without_redis(tmp_path / "bin")
    fresh = environment(PYTHONPATH="", PATH=path, XDG_CACHE_HOME=tmp_path / "cache", MAKEFLAGS="")
    argv = [
        shutil.which("make"),
        "-C",
        clone,
        "run",
        f"ARGS=--port {port}",
        f"PYTHON={sys.executable}",
    ]
    make = Process(argv, log, fresh)
    try:
        make.wait_until(lambda: "Ctrl-C stops it" in log.read_text(), 900)
        assert '"verified"' in run_examples("README.md", clone, url)
        os.killpg(make.pid, signal.SIGINT)
        eventually(lambda: not make.alive)
    finally:
        make.stop()
    assert ("conda-forge" in log.read_text(), "Stopped." in log.read_text()) == (True, True)
    assert not is_up(url)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_plays_a_hand_outside_the_checkout(source, clone, tmp_path, monkeypatch):
    package = f"git+file://{clone}"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "-o", tmp_path, clone], check=True)
        (package,) = tmp_path.glob("*.whl")
    copy = Installation(tmp_path / "venv").install("-c", clone / "constraints.txt", package)
    shutil.rmtree(clone)

    monkeypatch.chdir(tmp_path)
    with copy.up(tmp_path / "data", "--demo") as up:
        guest = up.client().post("/v1/guests")
        seat = Seat(player := up.client(guest["token"]), guest["player"]["id"])
        seat.command("/buy-ins", table="ruby", amount=100)
        assert seat.objection(seat.cash_out(seat.bet(15))) is None
        eventually(lambda: player.get(f"{seat.path}/hands/1")["verification"] == "verified")
        with closing(Client(up.url)) as browser:
            for page in ("/", "/replay", "/replay/offline", "/ops"):
                assert b"<script" in browser.send("GET", page)
