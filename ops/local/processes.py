"""Child processes that cannot outlive their parent, and the ports that they listen on."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ops.errors import CouldNotRun
from service.store.files.durable import create_private

LOOPBACK = "127.0.0.1"
OWN_COMMAND = (sys.executable, "-P", "-m", "ops")  # -P: a `service` in the cwd is not ours


class Process:
    """A program in a process group of its own, with its output appended to `log`."""

    def __init__(
        self,
        argv: Sequence[str | Path],
        log: Path,
        environment: Mapping[str, str] | None = None,
        inherit: Sequence[int] = (),
        user: str | int | None = None,
    ) -> None:
        self.log = log
        create_private(log)
        with log.open("ab") as output:
            self._child = subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=environment,
                pass_fds=inherit,
                user=user,
                start_new_session=True,
            )
        self.pid = self._child.pid
        # The watchdog reads a pipe from this process. When this process ends, even by kill -9, the
        # read returns, and the watchdog stops the child's process group.
        self._watchdog = subprocess.Popen(
            ["sh", "-c", f"read _; kill -s TERM -- -{self.pid}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def wait_until(self, ready: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not ready():
            if not self.alive or time.monotonic() > deadline:
                self.stop()
                tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-5:])
                raise CouldNotRun(f"{self.log.stem} did not start. The end of {self.log}:\n{tail}")
            time.sleep(0.02)

    def stop(self, seconds: float = 10) -> None:
        """Ask the program to end, then kill whatever is left of its group."""
        if self._watchdog.returncode is not None:
            return
        self._child.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(seconds)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        self._child.wait()
        self._watchdog.kill()
        self._watchdog.communicate()


def free_port() -> int:
    """A port for a server that is about to start. The kernel gives it to no one else meanwhile.

    A closed connection leaves it in TIME_WAIT for a minute, and only a server that names it can
    take it then.
    """
    with socket.create_server((LOOPBACK, 0)) as probe:
        port: int = probe.getsockname()[1]
        with socket.create_connection((LOOPBACK, port)):
            probe.accept()[0].close()
    return port


def is_free(port: int, host: str = LOOPBACK) -> bool:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError:
        return False
    return True


def check_free(port: int, host: str = LOOPBACK) -> None:
    """Refuse a port that is in use. Granian would quietly share it with another Granian."""
    if not is_free(port, host):
        raise CouldNotRun(
            f"Port {port} on {host} is in use, or not ours to take."
            " Stop what listens there, or choose another --port."
        )
