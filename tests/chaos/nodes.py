"""One Redis server of a run, with a proxy in front through which all others reach it."""

import os
import signal
import subprocess
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from hiredis import pack_command
from redis import RedisError

from ops.local.processes import Process, free_port
from service.store.redis.keys import keys_of
from service.store.redis.safety import Info, read_info
from service.store.redis.scripts import Argument
from service.store.redis.transport.server import Server
from service.store.redis.transport.urls import read_url
from tests.chaos.proxy import Proxy
from tests.chaos.site import ChaosSite
from tests.chaos.waiting import RECOVERY_SECONDS


class Node:
    """`url` reaches it directly, with every right."""

    def __init__(
        self, folder: Path, url: str, launch: Callable[[], Process], cleanup: ExitStack
    ) -> None:
        self.folder, self.url, self._launch = folder, url, launch
        self.port = urlsplit(url).port or 0
        self.proxy = Proxy(self.port)
        parsed = read_url(url)
        patient = parsed.options | {"socket_timeout": RECOVERY_SECONDS}
        self._server = Server(patient, parsed.addresses[0])
        self._process: Process | None = None
        cleanup.callback(self.proxy.close)
        cleanup.callback(self.kill)

    def start(self) -> None:
        self._process = self._launch()
        self._process.wait_until(self._answers, RECOVERY_SECONDS)

    def kill(self) -> None:
        if self._process:
            kill(self._process)
        self._server.close()

    def signal(self, number: signal.Signals) -> None:
        if self._process:
            os.kill(self._process.pid, number)

    def ask(self, *command: Argument) -> Any:
        return self._server.ask(*command)

    def info(self) -> Info:
        return read_info(self._server)

    def repair(self, program: Path) -> None:
        """What the runbook says to do when Redis refuses a torn file."""
        checker = program.with_name(program.name.replace("server", "check-aof"))
        fix: list[str | Path] = [checker, "--fix", _last_part(self.folder)]
        subprocess.run(fix, input=b"y\n", check=True, capture_output=True)

    def _answers(self) -> bool:
        try:
            return bool(self.ask("PING"))
        except RedisError:
            return False


def configured_node(
    site: ChaosSite, name: str, lines: Callable[[Node], Sequence[str]], sentinel: bool = False
) -> Node:
    """A node, not yet started. Its file is written once: Sentinel records roles there."""
    folder, port = site.folder / name, free_port()
    file = folder / "redis.conf"
    argv: list[str | Path] = [site.program, file, *(["--sentinel"] if sentinel else [])]
    url = site.url(None if sentinel else "admin", [port])
    log = site.folder / "logs" / f"{name}.log"
    node = Node(folder, url, lambda: Process(argv, log), site.cleanup)
    folder.mkdir()
    file.write_text("\n".join([*lines(node), f'dir "{folder}"', *site.listening(port), ""]))
    return node


def kill(process: Process) -> None:
    """kill -9, for its children too."""
    if process.alive:
        os.killpg(process.pid, signal.SIGKILL)
    process.stop()


def tear(folder: Path) -> None:
    """End a stopped server's append-only file inside a script's writes, as a power cut may."""
    write = ("XADD", keys_of(0).stream, "*", "e", "half of a command")
    multi, whole = map(pack_command, [("MULTI",), write])  # type: ignore[arg-type]
    with _last_part(folder).open("ab") as file:
        file.write(multi + whole + whole[:-9])


def _last_part(folder: Path) -> Path:
    files = folder / "appendonlydir"
    manifest = (files / "appendonly.aof.manifest").read_text().splitlines()
    return files / [line.split()[1] for line in manifest if ".incr." in line][-1]
