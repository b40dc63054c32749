"""Forked processes, as tests use them. The first one starts the fork server."""

import atexit
import os
import select
import signal
import sys
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from ops.local.processes import Process
from service.store.files.durable import create_private
from tests.forks import client

_running = ExitStack()


class Forked(Process):
    """A `Process` that runs `python -m`. So `argv` starts with the name of a module."""

    def __init__(self, argv, log, environment):
        self.log, self._status = log, None
        create_private(log)
        with Path(os.devnull).open() as nothing, log.open("ab") as output:
            streams = [nothing.fileno(), output.fileno(), output.fileno()]
            request = [*map(str, argv)], environment, streams
            self.pid, self._link = client.fork(_server() / "socket", *request)

    @property
    def alive(self):
        return not self._has_ended(0)

    def stop(self, seconds=10):
        if self._link.fileno() < 0:
            return
        with suppress(ProcessLookupError, PermissionError):
            if self.alive:
                os.kill(self.pid, signal.SIGTERM)
            self._has_ended(seconds)
            os.killpg(self.pid, signal.SIGKILL)
        self._has_ended(None)
        self._link.close()

    def _has_ended(self, seconds):
        if self._status is None:
            (status := select.poll()).register(self._link, select.POLLIN)
            if status.poll(seconds and seconds * 1000):
                self._status = client.read_number(self._link)
        return self._status is not None


def forked_command(module="ops"):
    """Stands in for `python -m MODULE`, in a shell or in `subprocess.run`."""
    return str(_server() / "python"), "-P", "-m", module


@cache
def _server():
    """The folder of the running fork server."""
    folder = Path(_running.enter_context(TemporaryDirectory(prefix="forks-")))
    argv = [sys.executable, "-P", "-m", "tests.forks.server", folder]
    checkout = {"PYTHONPATH": str(Path(__file__).parents[2])}
    process = Process(argv, folder / "forks.log", os.environ | checkout)
    _running.callback(process.stop)
    process.wait_until((folder / "socket").exists, 120)
    return folder


@atexit.register
def stop_server():
    _running.close()
    _server.cache_clear()
