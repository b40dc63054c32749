"""A real `fortunes-tower up`, and the command line, as processes of their own."""

import os
import signal
import subprocess
import time
from pathlib import Path

from ops.client.api import Client
from ops.client.seat import Seat
from ops.local.folder import DataFolder
from ops.local.processes import Process, free_port
from tests.forks.process import Forked, forked_command

ROOT = Path(__file__).parents[1]


def environment(**more):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("FORTUNES_TOWER_")}
    return inherited | {"PYTHONPATH": str(ROOT)} | {name: str(v) for name, v in more.items()}


def run_command(*args, stdin="", **variables):
    return subprocess.run(
        [*forked_command(), *map(str, args)],
        input=stdin,
        capture_output=True,
        text=True,
        env=environment(**variables),
        timeout=300,
    )


def start_command(log, *args, env=None):
    """A command that goes on running, such as `serve`."""
    return Forked(["ops", *args], log, env or environment())


def eventually(check, seconds=60):
    """The first true value that `check` gives. The longer it takes, the less often it is asked."""
    started = time.monotonic()
    while not (value := check()):
        waited = time.monotonic() - started
        assert waited < seconds, "waited in vain"
        time.sleep(min(0.02 + waited / 10, 0.2))
    return value


def seat_a_player(operator, player="ada"):
    operator.post("/v1/players", id=player)
    seat = Seat(operator, player)
    seat.command("/deposits", amount=5000, reference="first")
    seat.command("/buy-ins", table="ruby", amount=2000)
    return seat


class Stack:
    """`with Stack(folder, "--demo") as stack:` runs `up` with those options.

    A `command` takes the place of this checkout's `fortunes-tower`.
    """

    def __init__(self, data_dir, *options, command=None, env=None):
        self.data_dir, self.port = data_dir, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = data_dir.with_name(f"{data_dir.name}-up.log")
        self._args = ["up", "--data-dir", data_dir, "--port", str(self.port), *options]
        self._command, self._environment, self._clients = command, env or environment(), []

    def __enter__(self):
        self.log.unlink(missing_ok=True)
        if self._command:
            self.process = Process([*self._command, *self._args], self.log, self._environment)
        else:
            self.process = start_command(self.log, *self._args, env=self._environment)
        self.process.wait_until(lambda: "Ctrl-C stops it" in self.output, 180)
        self.credentials = DataFolder(self.data_dir).credentials()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        for client in self._clients:
            client.close()
        if self.process.alive:
            os.kill(self.process.pid, signal.SIGINT)
        self.process.stop(60)

    @property
    def output(self):
        return self.log.read_text()

    def client(self, who=None, patience=30):
        """As a role, or with a token, or as anyone."""
        self._clients.append(Client(self.url, self.credentials.get(who, who), patience))
        return self._clients[-1]
