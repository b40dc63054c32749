"""A throwaway PostgreSQL on loopback, for the tests, the fault harness and the benchmarks."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
from platformdirs import user_cache_path

from ops.errors import CouldNotRun
from ops.local.processes import LOOPBACK, Process, free_port

_USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root


class LocalPostgres:
    """`settings` are lines of postgresql.conf, written as name=value."""

    def __init__(self, folder: Path, settings: Sequence[str] = ()) -> None:
        self.port, self._folder, self.programs = free_port(), folder, _find_programs()
        self._password, self._settings = secrets.token_hex(16), settings
        (folder / "password").write_text(self._password)
        if _USER:
            os.chown(folder, pwd.getpwnam(_USER).pw_uid, -1)
        options = ["--no-sync", "--no-locale", "-EUTF8", "-Utower", "-Ascram-sha-256"]
        initdb = [str(self.programs / "initdb"), *options, "--pwfile=password", "data"]
        subprocess.run(initdb, check=True, capture_output=True, cwd=folder, user=_USER)
        self.start()

    def url(self, name: str = "postgres") -> str:
        return f"postgresql://tower:{self._password}@{LOOPBACK}:{self.port}/{name}"

    def start(self) -> None:
        places = [f"port={self.port}", f"listen_addresses={LOOPBACK}", "unix_socket_directories="]
        settings = [f"--{setting}" for setting in (*places, *self._settings)]
        argv: list[str | Path] = [
            self.programs / "postgres",
            "-D",
            self._folder / "data",
            *settings,
        ]
        self.process = Process(argv, self._folder / "postgres.log", user=_USER)
        self.process.wait_until(self._answers, 120)

    def stop(self) -> None:
        """At once, as a crash would: the next start recovers from the write-ahead log."""
        if self.process.alive:
            os.kill(self.process.pid, signal.SIGQUIT)
        self.process.stop()

    def run(self, statement: str, name: str = "postgres") -> None:
        with psycopg.connect(self.url(name), autocommit=True) as connection:
            connection.execute(statement.encode())

    def new_database(self, template: str = "template0") -> str:
        """The name of a new database, which is a copy of `template`."""
        name = f"tower_{secrets.token_hex(6)}"
        self.run(f"CREATE DATABASE {name} TEMPLATE {template}")
        return name

    def _answers(self) -> bool:
        with suppress(psycopg.OperationalError):
            self.run("SELECT 1")
            return True
        return False


@contextmanager
def running_postgres(*settings: str) -> Iterator[LocalPostgres]:
    with tempfile.TemporaryDirectory(prefix="fortunes-tower-postgres-") as folder:
        server = LocalPostgres(Path(folder), settings)
        try:
            yield server
        finally:
            server.stop()


def _find_programs() -> Path:
    """The folder of the system's PostgreSQL, or else of one installed from conda-forge."""
    on_path = [Path(path) for path in [shutil.which("initdb")] if path]
    for initdb in (*on_path, *Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        return initdb.resolve().parent
    # Root's own cache folder is closed to the user that runs the server.
    prefix = (
        Path("/var/cache/fortunes-tower") if _USER else user_cache_path("fortunes-tower")
    ) / "postgresql"
    if not (prefix / "bin" / "initdb").exists():
        installer = [sys.executable, "-P", "-m", "ops.local.conda", str(prefix), "postgresql >=15"]
        subprocess.run(installer, capture_output=True, timeout=600)
    if not (prefix / "bin" / "initdb").exists():
        raise CouldNotRun(
            "PostgreSQL is not installed, and conda-forge's could not be. Install it."
        )
    return prefix / "bin"
