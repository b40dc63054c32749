"""Open the store that the settings name, as a Casino. Nothing connects until it is used."""

# A move between databases copies the tables that are defined, so every one must be imported.
import service.statements.tables  # noqa: F401
from service.casino import Casino
from service.clock import Clock, now
from service.settings import Settings, database_url
from service.store.clock_guard import ClockGuard
from service.store.database.checkpoints import CheckpointTable
from service.store.database.connection import Database
from service.store.files.checkpoint_folder import CheckpointFolder
from service.store.log import Log
from service.store.redis.connection import Connection, connect
from service.store.shared_settings import SharedSettingsStore
from service.store.vault import Vault
from service.store.watermarks import Watermarks
from service.telemetry import log_to_stderr


def open_casino(
    settings: Settings,
    connection: Connection | None = None,
    clock: Clock = now,
    reference: Clock | None = None,
    database: Database | None = None,
) -> Casino:
    """Wire up a store's parts. A `clock` of the caller's is checked only against a `reference`."""
    log_to_stderr()
    vault = Vault(settings)
    database = database or Database(database_url(settings), lambda: casino.attachment.check())
    storage = CheckpointFolder(settings.data_dir) if database.file else CheckpointTable(database)
    shared = SharedSettingsStore(connection or connect(settings), database, vault, settings)
    connection = connection or connect(settings, lambda: shared.current().replicas)
    watermarks = Watermarks(storage, settings.house_seconds)
    log = Log(connection, database, watermarks, lambda: vault.mac("redis"))
    guard = ClockGuard(log, clock, reference, trusted=clock is not now and reference is None)
    casino = Casino(settings, shared, vault, log, clock, guard)
    return casino


def with_clock(casino: Casino, clock: Clock) -> Casino:
    """The same store at another time, such as a demo's past week."""
    return open_casino(casino.settings, casino.log.connection, clock, database=casino.database)
