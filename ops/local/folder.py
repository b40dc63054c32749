"""The data folder: credentials, secrets, checkpoints, and the files of a local Redis."""

import fcntl
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from ops.errors import CouldNotRun
from service.settings import SQLITE_FILE, Settings, database_url
from service.store.files.durable import create_private, write_durably

Credentials = dict[str, str]


class FolderInUse(CouldNotRun):
    pass


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.credentials_file = path / "credentials.json"
        self.database_file = path / SQLITE_FILE
        self.redis = path / "redis"
        self.logs = path / "logs"

    def credentials(self) -> Credentials:
        if not self.credentials_file.exists():
            raise CouldNotRun(
                f"There is no store in {self.path}. Give the --data-dir that `up` or `init` used,"
                " or a --redis-url."
            )
        return read_json(self.credentials_file)

    def save_credentials(self, credentials: Credentials) -> None:
        write_json(self.credentials_file, credentials)

    def keep_from_others(self) -> None:
        """Files that were put back from a backup with `cp` can often be read by every user."""
        for file in (self.path / "secrets.json", self.credentials_file, self.database_file):
            with suppress(OSError):  # it may be absent, or mounted read-only
                if (mode := file.stat().st_mode) & stat.S_IRWXO:
                    file.chmod(stat.S_IMODE(mode) & ~stat.S_IRWXO)

    def remember_database(self, settings: Settings) -> None:
        """Later commands then need only the --data-dir. A folder with no credentials gets none."""
        named = _other_database(settings)
        if self.credentials_file.exists() and named.get("database_url") != self.database_url():
            rest = {name: it for name, it in self.credentials().items() if name != "database_url"}
            with suppress(OSError):  # a container may have the folder read-only
                self.save_credentials(rest | named)

    def database_url(self) -> str | None:
        """The database that the folder's store was last started with, if it is not the folder's."""
        return self.credentials().get("database_url") if self.credentials_file.exists() else None

    @contextmanager
    def locked(self, wait: float = 0) -> Iterator[int]:
        """The lock's descriptor. The lock lasts while any process that was given it lives."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        create_private(self.path / "lock")
        deadline = time.monotonic() + wait
        with (self.path / "lock").open("a") as lock:
            while not _try_lock(lock.fileno()):
                if time.monotonic() >= deadline:
                    raise FolderInUse(
                        f"The data folder {self.path} is in use by another fortunes-tower."
                        " Stop that one, or choose another --data-dir."
                    )
                time.sleep(0.1)
            yield lock.fileno()


def store_urls(settings: Settings) -> Credentials:
    """What credentials.json records, so that later commands need only the --data-dir."""
    return {"redis_url": settings.redis_url, **_other_database(settings)}


def _other_database(settings: Settings) -> Credentials:
    """The folder's own file is never named, or a moved folder would go on using the old one's."""
    url, own = settings.database_url, settings.data_dir / SQLITE_FILE
    return {"database_url": url} if url and database_url(settings) != own else {}


def read_json(path: Path) -> dict[str, str]:
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=dict[str, str])
    except ValueError as error:
        raise CouldNotRun(f"{path} is damaged: {error}") from None


def write_json(path: Path, values: dict[str, str]) -> None:
    write_durably(path, msgspec.json.format(msgspec.json.encode(values)) + b"\n")


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
