"""The product under test: two API servers, two workers, and the command line."""

import compileall
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from ops.cli import ENVIRONMENT_PREFIX
from ops.client.api import is_up
from ops.errors import CouldNotRun
from ops.local.folder import DataFolder
from ops.local.processes import LOOPBACK, OWN_COMMAND, Process, free_port
from tests.chaos.nodes import kill
from tests.chaos.site import DEPLOY, ChaosSite
from tests.chaos.waiting import RECOVERY_SECONDS, Stuck
from tests.forks.process import forked_command
from tests.stack import environment, start_command

_IDLE_SECONDS = 2  # so that the workers' cash-outs race with the clients' moves
_COMMAND_SECONDS = 1800
# In the store's currency, so that the model can add all the books up.
_SECOND_BRAND = """
[[brands]]
id = "uk"
name = "Tower UK"
currencies.gold = {}
"""


class Product:
    """Nothing restarts a part but the fault that killed it. Without `code`, parts are forked."""

    def __init__(self, site: ChaosSite, code: Path | None, options: Mapping[str, object]) -> None:
        self.folder, self._code = DataFolder(site.folder), code
        given = {"data_dir": site.folder, "idle_seconds": _IDLE_SECONDS, **options}
        variables = {ENVIRONMENT_PREFIX + name.upper(): value for name, value in given.items()}
        self._environment = environment(**variables)
        if code:
            compileall.compile_dir(code, quiet=1)  # once, and not at each of hundreds of starts
            self._environment["PYTHONPATH"] = str(code)
        self.ports = {"api-1": free_port(), "api-2": free_port()}
        self.workers = ["worker-1", "worker-2"]
        self._running: dict[str, Process] = {}
        site.cleanup.callback(self.stop)

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.ports['api-1']}"

    def create(self, shards: int) -> None:
        (brands := self.folder.path / "brands.toml").write_text(_SECOND_BRAND)
        files = ("--tables", DEPLOY / "tables.toml", "--brands", brands)
        created = self.command("init", "--shards", shards, *files)
        if created.returncode:
            raise CouldNotRun(f"`init` failed: {created.stderr}")
        self.start(*self.ports, *self.workers)

    def command(self, *args: object) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*(OWN_COMMAND if self._code else forked_command()), *map(str, args)],
            env=self._environment,
            capture_output=True,
            text=True,
            timeout=_COMMAND_SECONDS,
            start_new_session=True,  # out of reach of a Ctrl-C
        )

    def start(self, *names: str) -> None:
        for name in names:
            port = self.ports.get(name)
            args = ["serve", "--port", str(port), "--processes", "1"] if port else ["work"]
            log = self.folder.logs / f"{name}.log"
            if self._code:
                self._running[name] = Process([*OWN_COMMAND, *args], log, self._environment)
            else:
                self._running[name] = start_command(log, *args, env=self._environment)
        for name in self.ports.keys() & names:
            self._await_api(name)

    def kill(self, name: str) -> None:
        kill(self._running.pop(name))

    def pids(self, names: Iterable[str]) -> list[int]:
        return [self._running[name].pid for name in names]

    def check_alive(self) -> None:
        for name, process in self._running.items():
            if not process.alive:
                raise Stuck(f"{name} ended by itself. See {process.log}")

    def stop(self) -> None:
        for name in list(self._running):
            self.kill(name)

    def _await_api(self, name: str) -> None:
        url = f"http://{LOOPBACK}:{self.ports[name]}"
        self._running[name].wait_until(lambda: is_up(url), RECOVERY_SECONDS)
