"""What `doctor` checks: the start-up checks, and all else that a store for real money needs."""

from collections.abc import Iterator
from contextlib import closing

from redis import RedisError

from ops.admin.machines import why_not_sqlite
from ops.admin.preflight import check_store, redis_issues
from ops.admin.shared_settings import WALLET_TLS, is_in_the_clear, is_loopback
from ops.local.folder import DataFolder
from service.api.monitoring.readiness import check_indexes
from service.casino import Casino
from service.refusals import Refusal
from service.settings import Settings
from service.store.database.connection import DatabaseUnavailable
from service.store.database.safety import database_dangers
from service.store.files.table_file import edge_warning
from service.store.redis.bookmarks import database_id
from service.store.redis.connection import StoreUnavailable
from service.store.redis.safety import SafetyIssue, Severity, Unwaivable, danger, warning
from service.store.redis.transport.urls import Layout, read_url
from service.store.refusals import NoStore
from service.store.vault import KeyMissing
from workers.queue import connect_queue

# A slot migration moves a stream whole, and blocks both nodes meanwhile.
_MOVABLE_EVENTS = 1_000_000


def checkup(casino: Casino) -> list[SafetyIssue]:
    """Dangers come first."""
    settings = casino.settings
    found = [
        *redis_issues(casino),
        *_link(settings),
        *_store(casino),
        *_database(casino),
        *_files(casino),
        *_queue(settings),
    ]
    distinct = {it.detail: it for it in found}  # a wrong database also fails the store's check
    return sorted(distinct.values(), key=lambda it: it.severity is not Severity.DANGER)


def _link(settings: Settings) -> Iterator[SafetyIssue]:
    url = read_url(settings.redis_url)
    if url.addresses and not (url.options.get("password") or url.options.get("ssl_certfile")):
        yield warning("password", "Redis takes no password: whoever reaches it can erase the log.")
    if not url.tls and not all(is_loopback(host) for host, _ in url.addresses):
        yield warning("tls", "Redis is reached over the network in the clear. Use rediss://.")


def _store(casino: Casino) -> Iterator[SafetyIssue]:
    folder = casino.settings.data_dir
    try:
        if not _has_folder(casino):
            yield warning("store", f"The store was not checked: {folder} holds no secrets.")
            return
        if not casino.attachment.is_upgraded():
            yield danger("store", "The store is not upgraded yet. See CHANGELOG.md.")
            return
        check_store(casino)
        yield from _house(casino)
        if any(map(is_in_the_clear, casino.shared.current().wallet_urls.values())):
            yield warning(WALLET_TLS, "A wallet is reached over the network in the clear.")
        if fault := casino.clock_guard.read().fault():
            yield danger("clock", fault)
        yield from _shard_sizes(casino)
        check_indexes(casino.log)
    except NoStore as refusal:
        yield warning("store", str(refusal))
    except (StoreUnavailable, DatabaseUnavailable) as refusal:
        yield warning("store", f"The store was not checked. {refusal}")
    except Refusal as refusal:
        yield danger("store", str(refusal))


def _database(casino: Casino) -> Iterator[SafetyIssue]:
    try:
        if reason := why_not_sqlite(casino):
            yield Unwaivable(Severity.DANGER, "database", reason)
        elif not (_has_folder(casino) and casino.attachment.is_upgraded()):
            pass  # `_store` says that nothing was checked
        elif database_id(casino.log.connection):
            casino.attachment.check_file_exists()
            casino.database.check_now()
            casino.attachment.check_reaches_trimmed()
            if casino.shared.current().events_kept is None:
                yield warning(
                    "trimming",
                    "Redis keeps every event, for ever. Run `settings set keep-events N`.",
                )
        yield from database_dangers(casino.database)
        casino.database.check_takes_writes()
    except (StoreUnavailable, KeyMissing):
        pass  # reported with the store
    except Refusal as refusal:
        yield Unwaivable(Severity.DANGER, "database", str(refusal))


def _has_folder(casino: Casino) -> bool:
    return bool(casino.vault.inline or any(casino.settings.data_dir.glob("*")))


def _house(casino: Casino) -> Iterator[SafetyIssue]:
    house = casino.house.current()
    if house.demo:
        yield warning("demo", "This store is a demo: anyone can take an account and play gold.")
    for table in house.tables.values():
        if table.player_edge:
            yield warning("player-edge", edge_warning(table))


def _shard_sizes(casino: Casino) -> Iterator[SafetyIssue]:
    if read_url(casino.settings.redis_url).layout is Layout.CLUSTER:
        largest = max(
            each.size - each.trimmed for each in casino.log.streams.marks(range(casino.log.shards))
        )
        if largest > _MOVABLE_EVENTS:
            yield warning(
                "shard-size",
                f"The largest shard holds {largest:,} events. Migrating its slot would block two"
                " nodes for seconds, and may time out. Lower the setting keep-events.",
            )


def _files(casino: Casino) -> Iterator[SafetyIssue]:
    folder = DataFolder(casino.settings.data_dir)
    for path in (casino.vault.path, folder.credentials_file):
        if path.exists() and path.stat().st_mode & 0o077:
            yield warning("permissions", f"Other users may open {path}. Run `chmod 600` on it.")


def _queue(settings: Settings) -> Iterator[SafetyIssue]:
    try:
        with closing(connect_queue(settings)) as queue:
            queue.exists("rq:queues")
    except (Refusal, RedisError) as error:
        yield warning("queue", f"No worker can run. {error}")
