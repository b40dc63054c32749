"""The database of a run, and the ways in which each kind fails."""

import resource
import sqlite3
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Protocol

from service.settings import SQLITE_FILE
from tests.chaos.site import ChaosSite
from tests.postgres_server import running_postgres


class DatabaseServer(Protocol):
    url: str | None

    def away(self) -> AbstractContextManager[None]: ...

    def stuck(self) -> AbstractContextManager[None]:
        """It answers queries, and keeps every write waiting."""

    def full(self, writers: Iterable[int]) -> AbstractContextManager[None]:
        """It refuses the writes of these processes, at least."""

    def back_up(self, file: Path) -> None:
        """As docs/runbook.md says, while play goes on."""

    def go_back(self, file: Path) -> None:
        """Nothing may be using it meanwhile."""


class Sqlite:
    url: str | None = None

    def __init__(self, site: ChaosSite) -> None:
        self._file = site.folder / SQLITE_FILE

    @contextmanager
    def away(self) -> Iterator[None]:
        """A file cannot be away, but another program can keep it locked."""
        with closing(sqlite3.connect(self._file, 60)) as holder:
            holder.execute("BEGIN EXCLUSIVE")
            yield

    stuck = away

    @contextmanager
    def full(self, writers: Iterable[int]) -> Iterator[None]:
        """The kernel fails each write that a process makes past its limit on the size of files."""
        limits = {pid: resource.prlimit(pid, resource.RLIMIT_FSIZE) for pid in writers}
        for pid, (_, hard) in limits.items():
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, hard))
        try:
            yield
        finally:
            for pid, limit in limits.items():
                resource.prlimit(pid, resource.RLIMIT_FSIZE, limit)

    def back_up(self, file: Path) -> None:
        _copy(self._file, file)

    def go_back(self, file: Path) -> None:
        _copy(file, self._file)


class Postgresql:
    url: str | None

    def __init__(self, site: ChaosSite) -> None:
        self._server = site.cleanup.enter_context(running_postgres(on_disk=True))
        self._name = self._server.new_database()
        self.url = self._url = self._server.url(self._name)

    @contextmanager
    def away(self) -> Iterator[None]:
        self._server.stop()
        try:
            yield
        finally:
            self._server.start()

    def stuck(self) -> AbstractContextManager[None]:
        return self._server.without_its_standby()

    @contextmanager
    def full(self, writers: Iterable[int]) -> Iterator[None]:
        """Managed services make a database read-only when its disk is full."""
        self._server.set("default_transaction_read_only", "on")
        try:
            yield
        finally:
            self._server.set("default_transaction_read_only", "off")

    def back_up(self, file: Path) -> None:
        self._run("pg_dump", "--format=custom", "--compress=0", f"--file={file}")

    def go_back(self, file: Path) -> None:
        self._run("pg_restore", "--clean", "--single-transaction", str(file))

    def _run(self, program: str, *options: str) -> None:
        argv = [str(self._server.programs / program), f"--dbname={self._url}", *options]
        subprocess.run(argv, check=True, capture_output=True)


DATABASES: dict[str, type[Sqlite] | type[Postgresql]] = {"sqlite": Sqlite, "postgresql": Postgresql}


def _copy(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source, 60)) as old, closing(sqlite3.connect(target, 60)) as new:
        old.backup(new)
