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

import psutil
import psycopg
from platformdirs import user_cache_path

from ops.errors import CouldNotRun
from ops.local.processes import LOOPBACK, Process, free_port
from service.store.files.durable import locked
from tests.disks import temporary_folder

PGBOUNCER = Path(shutil.which("pgbouncer") or "/usr/sbin/pgbouncer")
_USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root


class LocalPostgres:
    """`settings` are lines of postgresql.conf, written as name=value."""

    def __init__(
        self, folder: Path, settings: Sequence[str] = (), primary: "LocalPostgres | None" = None
    ) -> None:
        self.port, self._folder, self.programs = free_port(), folder, _find_programs()
        self._settings, blank = settings, _blank_cluster(self.programs / "initdb")
        self.password = (blank / "password").read_text()
        if primary:
            _make_data(
                folder, self.programs / "pg_basebackup", "-R", "-cfast", f"-d{primary.url()}"
            )
        else:
            subprocess.run(["cp", "-Rp", blank / "data", folder], check=True)
            _give_to_server(folder)
        self.start()

    def url(self, name: str = "postgres") -> str:
        return f"postgresql://tower:{self.password}@{LOOPBACK}:{self.port}/{name}"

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

    def set(self, name: str, value: str) -> None:
        """Change a setting of the running server. Waits until new sessions have it."""
        self.run(f"ALTER SYSTEM SET {name} = '{value}'")
        self.run("SELECT pg_reload_conf()")

        def has_it() -> bool:
            with psycopg.connect(self.url()) as connection:
                return connection.execute(f"SHOW {name}".encode()).fetchall() == [(value,)]

        self.process.wait_until(has_it, 30)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Its processes stand still, while the kernel keeps their connections open."""
        server = psutil.Process(self.process.pid)
        server.suspend()
        children = server.children()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.suspend()
        try:
            yield
        finally:
            for process in (*children, server):
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    @contextmanager
    def without_its_standby(self) -> Iterator[None]:
        """Each commit waits for a synchronous standby that is not there."""
        self.set("synchronous_standby_names", "lost")
        try:
            yield
        finally:
            self.set("synchronous_standby_names", "")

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
def running_postgres(
    *settings: str, primary: LocalPostgres | None = None, on_disk: bool = False
) -> Iterator[LocalPostgres]:
    """With `primary`, a standby of that server."""
    with temporary_folder(in_memory=not on_disk) as folder:
        server = LocalPostgres(folder, settings, primary)
        try:
            yield server
        finally:
            server.stop()


@contextmanager
def running_pgbouncer(server: LocalPostgres, name: str, sessions: int = 20) -> Iterator[str]:
    """The URL of one of the server's databases, behind PgBouncer in transaction mode."""
    port = free_port()
    url = server.url(name).replace(f":{server.port}/", f":{port}/")
    with tempfile.TemporaryDirectory(prefix="fortunes-tower-pgbouncer-") as temporary:
        (folder := Path(temporary)).chmod(0o755)
        (folder / "users").write_text(f'"tower" "{server.password}"')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={LOOPBACK} port={server.port}\n"
            f"[pgbouncer]\nlisten_addr = {LOOPBACK}\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {folder / 'users'}\n"
            f"pool_mode = transaction\ndefault_pool_size = {sessions}\n"
        )
        argv: list[str | Path] = [PGBOUNCER, folder / "pgbouncer.ini"]
        pooler = Process(argv, folder / "pgbouncer.log", user=_USER)
        try:
            pooler.wait_until(lambda: "process up" in pooler.log.read_text(), 30)
            yield url
        finally:
            pooler.stop(0)


def _blank_cluster(initdb: Path) -> Path:
    """A folder with the `data` that this `initdb` makes, and its `password`. It is made once."""
    kept = user_cache_path("fortunes-tower") / f"initdb-{initdb.stat().st_ctime_ns}"
    with locked(kept.with_suffix(".lock")):
        if not kept.exists():
            with tempfile.TemporaryDirectory() as temporary:
                (Path(temporary) / "password").write_text(secrets.token_hex(16))
                options = ["--no-locale", "-EUTF8", "-Utower", "-Ascram-sha-256"]
                _make_data(Path(temporary), initdb, *options, "--pwfile=password")
                shutil.rmtree(draft := kept.with_suffix(".draft"), ignore_errors=True)
                subprocess.run(["cp", "-Rp", temporary, draft], check=True)
            draft.rename(kept)
    return kept


def _make_data(folder: Path, program: Path, *options: str) -> None:
    _give_to_server(folder)
    argv = [str(program), *options, "--no-sync", "-Ddata"]
    subprocess.run(argv, check=True, capture_output=True, cwd=folder, user=_USER)


def _give_to_server(folder: Path) -> None:
    if _USER:
        os.chown(folder, pwd.getpwnam(_USER).pw_uid, -1)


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
