"""Real processes under libfaketime, which shifts the clock that a program sees."""

import re
import shutil
import subprocess
from contextlib import ExitStack, closing

import pytest
from click.testing import CliRunner

from ops.cli import main
from ops.client.api import Client, Refused, is_up
from ops.local.folder import DataFolder
from ops.local.processes import OWN_COMMAND, Process, free_port
from service.store.redis.clock_key import record_use
from service.store.redis.keys import keys_of
from tests.chaos.layouts import Single
from tests.servers import connected, running
from tests.stack import environment, eventually

pytestmark = pytest.mark.skipif(not shutil.which("faketime"), reason="faketime is not installed")


def shifted(shift):
    """The environment of a process whose clock is wrong by `shift`."""
    shown = subprocess.run(["faketime", "-m", "-f", shift, "env"], capture_output=True, text=True)
    library = re.search(r"^LD_PRELOAD=(.*)", shown.stdout, re.MULTILINE)[1]
    return {"LD_PRELOAD": library, "FAKETIME": shift, "FAKETIME_DONT_FAKE_MONOTONIC": "1"}


def test_a_server_and_a_worker_that_are_a_year_ahead_store_nothing(tmp_path):
    with running(Single, tmp_path) as servers, ExitStack() as started:
        port, folder = free_port(), DataFolder(tmp_path / "data")
        store = {"DATA_DIR": folder.path, "REDIS_URL": servers.url, "QUEUE_URL": servers.queue_url}
        store = {f"FORTUNES_TOWER_{name}": str(value) for name, value in store.items()}
        assert CliRunner().invoke(main, ["init", "--shards", "1"], env=store).exit_code == 0
        before = servers.nodes[0].ask("XLEN", keys_of(0).stream)

        wrong = environment(**store, **shifted("+365d"))
        for command in (["serve", "--port", str(port), "--processes", "1"], ["work"]):
            process = Process([*OWN_COMMAND, *command], folder.logs / command[0], wrong)
            started.callback(process.stop)
        url = f"http://127.0.0.1:{port}"
        eventually(lambda: is_up(url))
        operator = started.enter_context(closing(Client(url, folder.credentials()["operator"], 0)))
        with pytest.raises(Refused, match=r"31,5\d\d,\d\d\d\.\d s ahead of Redis's") as refused:
            operator.post("/v1/players", id="ada")
        assert refused.value.code == "clock_drift"
        eventually(lambda: "ClockDrift" in (folder.logs / "work").read_text())
        assert servers.nodes[0].ask("XLEN", keys_of(0).stream) == before

        def clock(*options):
            return CliRunner().invoke(main, ["clock", *options], env=store).exit_code

        record_use(connected(servers), "2020-01-01T00:00:00.000Z")
        assert [clock(), clock("--accept"), clock("--json")] == [1, 0, 0]
