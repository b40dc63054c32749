"""The settings that all of a store's processes must agree on, kept in the store, outside the log.

They are one record, with a revision number and a MAC. Running processes follow Redis's copy, and
so need no database. The database's copy brings the record back if Redis's is lost, forged or put
back to an older one. Others lie with the checkpoints in the data folder and in each export, for a
restore after Redis and the database were lost. The authentic copy of highest revision counts.
"""

import math
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
import structlog
from msgspec import Struct

from service.domain.audit.rules.timing import CLOCK_ALLOWANCE
from service.domain.brands import MAIN
from service.refusals import Unavailable
from service.settings import KEEP_ALL, KEPT_BY_DEFAULT, Settings, by_brand, name_for
from service.store.database import settings as in_database
from service.store.database.connection import Database
from service.store.files.durable import write_durably
from service.store.redis.bookmarks import SETTINGS, settings_record
from service.store.redis.connection import Connection
from service.store.vault import KeyMissing, Vault

Values = Mapping[str, int | str | None]
WALLET_URL = "wallet_url"
_PURPOSE = "settings"


class SharedSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The settings that a store's processes share. `Settings` has what this one was given."""

    wallet_url: str | None = None
    brand_wallet_urls: dict[str, str] = {}
    replicas: int = 0
    idle_seconds: int = 24 * 3600
    keep_events: int | str = KEPT_BY_DEFAULT  # of each shard, in Redis
    clock_allowance: int = CLOCK_ALLOWANCE
    witness_policy: str | None = None  # the text of the file
    witness_seconds: int = 60

    @property
    def events_kept(self) -> int | None:
        """How many of each shard's events stay in Redis, or None if all do."""
        return None if self.keep_events == KEEP_ALL else int(self.keep_events)

    @property
    def wallet_urls(self) -> dict[str, str]:
        """Each brand's wallet URL, the main one included."""
        return self.brand_wallet_urls | ({MAIN: self.wallet_url} if self.wallet_url else {})


def values_of(settings: Settings | SharedSettings) -> Values:
    """The shared settings as they are recorded, with a name of its own for each brand's wallet."""
    values = {name: getattr(settings, name) for name in SharedSettings.__struct_fields__}
    urls = values.pop("brand_wallet_urls") or {}
    return values | {name_for(brand, WALLET_URL): url for brand, url in urls.items()}


def settings_in(values: Values) -> SharedSettings:
    plain = {name: value for name, value in values.items() if not name.startswith(f"{WALLET_URL}_")}
    urls = {"brand_wallet_urls": by_brand(WALLET_URL, values)}
    return msgspec.convert(plain | urls, SharedSettings)


class Record(Struct, frozen=True):
    """The stored settings: only the `values` that someone has chosen. Revision 0 is no record.

    `served` is set once a server has started on the record, and so has found it fit for the log.
    """

    revision: int = 0
    values: dict[str, int | str | None] = {}
    served: bool = False


class SettingsUnreadable(Unavailable):
    """No copy of the shared settings can be trusted."""


class SharedSettingsStore:
    """Keeps the record. `redis` must wait for no replica: the record says how many to wait for."""

    def __init__(
        self, redis: Connection, database: Database, vault: Vault, settings: Settings
    ) -> None:
        self._redis, self._database, self._vault = redis, database, vault
        self._file = settings.data_dir / "checkpoints" / "settings"
        own = values_of(settings)
        self.given: Values = {name: value for name, value in own.items() if value is not None}
        self.record, self._current = Record(), settings_in(self.given)
        self._max_age, self._read_at = settings.house_seconds, -math.inf
        self._adopting = threading.Lock()

    def current(self) -> SharedSettings:
        """The recorded values. A setting without one is as this process was given it, or default.

        If Redis's copy is lost or forged, this gives the last authentic one that it has seen.
        """
        if (started := time.monotonic()) - self._read_at >= self._max_age:
            self._adopt(settings_record(self._redis))
            self._read_at = started
        return self._current

    def load(self) -> None:
        """Find the record as a process starts: in Redis, or else in the database if that is up."""
        with suppress(Unavailable):
            self.current()
            if not self.record.revision:
                with self._database.connection(checked=False):
                    self._adopt(in_database.read_record(self._database))

    def sync(self) -> None:
        """Mend the copies of the settings, and log a warning if one was wrong."""
        if self.mend():
            structlog.get_logger().warning("settings put back", revision=self.record.revision)

    def mend(self, backup: Path | None = None) -> bool:
        """Overwrite older copies with the latest, which may be `backup`. True if any was older."""
        self._adopt(_read(backup) if backup else None)
        if wrong := self._is_out_of_step():
            with self._database.transaction(exclusive=True):
                if wrong := self._is_out_of_step():  # another process may have been in a change
                    self._save(self.record)
        self._keep_in_folder()
        return wrong

    def change(self, values: Values, overwrite: bool = True, served: bool = False) -> None:
        """Record these values everywhere. Without `overwrite`, only those not yet recorded."""
        with self._database.transaction(exclusive=True):
            self._read_copies()
            old = self.record.values
            new = {**old, **values} if overwrite else {**values, **old}
            record = self._save(Record(self.record.revision + 1, new, served or self.record.served))
        self._adopt(record)
        self._keep_in_folder()

    def back_up(self, file: Path) -> None:
        if self._opened(_read(file)).revision < self.record.revision:
            write_durably(file, self._wrapped(self.record))

    def close(self) -> None:
        self._redis.close()

    def _is_out_of_step(self) -> bool:
        copies = self._read_copies()
        if not self.record.revision:
            if any(copies):
                raise SettingsUnreadable(
                    "The store's settings were not recorded with these secrets. Give this process"
                    " the store's own. If it has them, someone has tampered with the settings:"
                    " record them again with `fortunes-tower settings set`."
                )
            return False
        return any(self._opened(copy) != self.record for copy in copies)

    def _read_copies(self) -> list[bytes | None]:
        """Adopt the latest record of database, Redis and folder. Give the first two's copies."""
        copies = [in_database.read_record(self._database), settings_record(self._redis)]
        for copy in (*copies, _read(self._file)):
            self._adopt(copy)
        return copies

    def _keep_in_folder(self) -> None:
        with suppress(OSError):  # a container may have the folder read-only
            self.back_up(self._file)

    def _wrapped(self, record: Record) -> bytes:
        return self._vault.mac(_PURPOSE).wrap(msgspec.json.encode(record, order="sorted"))

    def _save(self, record: Record) -> bytes:
        """Write the record to the database and Redis. The caller's transaction locks others out."""
        wrapped = self._wrapped(record)
        in_database.save_record(self._database, wrapped)
        self._redis.call("SET", SETTINGS, wrapped)
        return wrapped

    def _adopt(self, wrapped: bytes | None) -> None:
        with self._adopting:
            if (record := self._opened(wrapped)).revision > self.record.revision:
                self._current = settings_in({**self.given, **record.values})
                self.record = record

    def _opened(self, wrapped: bytes | None) -> Record:
        with suppress(KeyMissing):  # `doctor` runs without the secrets
            if wrapped and (authentic := self._vault.mac(_PURPOSE).unwrap(wrapped)):
                return msgspec.json.decode(authentic, type=Record)
        return Record()


def _read(file: Path) -> bytes | None:
    with suppress(OSError):
        return file.read_bytes()
    return None
