"""The data folder: credentials, secrets, checkpoints, and the files of a local Redis."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from ops.errors import CouldNotRun
from service.settings import SQLITE_FILE, Settings, database_url
from service.store.files.durable import create_private, lock_within, write_durably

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

    def credential(self, name: str) -> str | None:
        return self.credentials().get(name) if self.credentials_file.exists() else None

    def save_credentials(self, credentials: Credentials) -> None:
        write_json(self.credentials_file, credentials)

    def set_credential(self, name: str, value: str | None) -> None:
        """Change one entry of credentials.json, if that file exists. None removes the entry."""
        if self.credentials_file.exists() and self.credential(name) != value:
            changed = self.credentials() | {name: value}
            self.save_credentials({key: each for key, each in changed.items() if each is not None})

    def keep_from_others(self) -> None:
        """Make the secret files private again, as they may not be after `cp` from a backup."""
        for file in (self.path / "secrets.json", self.credentials_file, self.database_file):
            with suppress(OSError):  # it may be absent, or mounted read-only
                if (mode := file.stat().st_mode) & stat.S_IRWXO:
                    file.chmod(stat.S_IMODE(mode) & ~stat.S_IRWXO)

    def remember_database(self, settings: Settings) -> None:
        with suppress(OSError):  # a container may have the folder read-only
            self.set_credential("database_url", store_urls(settings).get("database_url"))

    @contextmanager
    def locked(self, wait: float = 0) -> Iterator[int]:
        """Lock the folder, and give the descriptor. A process that inherits it keeps the lock."""
        create_private(self.path / "lock")
        with (self.path / "lock").open("ab") as lock:
            if not lock_within(lock, wait):
                raise FolderInUse(
                    f"The data folder {self.path} is in use by another fortunes-tower."
                    " Stop that one, or choose another --data-dir."
                )
            yield lock.fileno()


def store_urls(settings: Settings) -> Credentials:
    """What credentials.json records, so that later commands need only the --data-dir.

    The folder's own database is never named, or a moved folder would go on using the old one's.
    """
    urls = {"redis_url": settings.redis_url}
    if settings.database_url and database_url(settings) != settings.data_dir / SQLITE_FILE:
        urls["database_url"] = settings.database_url
    return urls


def read_json(path: Path) -> dict[str, str]:
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=dict[str, str])
    except ValueError as error:
        raise CouldNotRun(f"{path} is damaged: {error}") from None


def write_json(path: Path, values: dict[str, str]) -> None:
    write_durably(path, msgspec.json.format(msgspec.json.encode(values)) + b"\n")
