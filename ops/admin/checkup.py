"""What `doctor` checks: the start-up checks, and all else that a store for real money needs."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from redis import RedisError

from ops.admin.preflight import check_store
from ops.admin.shared_settings import is_in_the_clear, is_loopback
from ops.local.folder import DataFolder
from service.api.monitoring.readiness import check_indexes
from service.casino import Casino
from service.domain.house.state import House
from service.refusals import Refusal
from service.settings import Settings
from service.store.database.connection import DatabaseUnavailable
from service.store.database.safety import database_dangers
from service.store.files.table_file import edge_warning
from service.store.log import Log
from service.store.redis.bookmarks import database_id
from service.store.redis.connection import StoreUnavailable
from service.store.redis.safety import (
    WALLET_TLS,
    SafetyIssue,
    Severity,
    Unwaivable,
    danger,
    inspect_servers,
    warning,
)
from service.store.redis.transport.urls import Layout, read_url
from service.store.refusals import NoStore
from service.store.vault import KeyMissing
from workers.queue import connect_queue

# A slot migration moves a stream whole, and blocks both nodes meanwhile.
_MOVABLE_EVENTS = 1_000_000


def checkup(casino: Casino) -> list[SafetyIssue]:
    """Every safety issue that `doctor` finds, with the dangers first."""
    settings, replicas = casino.settings, casino.shared.current().replicas
    found = inspect_servers(casino.log.connection, settings.redis_url, replicas)
    found += _link(settings)
    if not (casino.vault.inline or any(settings.data_dir.glob("*"))):
        unchecked = f"The store was not checked: {settings.data_dir} holds no secrets."
        found += [warning("store", unchecked), *_database(casino, attached=False)]
    elif not casino.attachment.is_upgraded():
        unchecked = "The store is not upgraded yet. See CHANGELOG.md."
        found += [danger("store", unchecked), *_database(casino, attached=False)]
    else:
        found += [*_store(casino), *_database(casino, attached=True)]
    found += _files(casino.vault.path, DataFolder(settings.data_dir).credentials_file)
    found += _queue(settings)
    distinct = {it.detail: it for it in found}  # a wrong database also fails the store's check
    return sorted(distinct.values(), key=lambda it: it.severity is not Severity.DANGER)


def _link(settings: Settings) -> Iterator[SafetyIssue]:
    url = read_url(settings.redis_url)
    if url.addresses and not (url.options.get("password") or url.options.get("ssl_certfile")):
        yield warning("password", "Redis takes no password: whoever reaches it can erase the log.")
    if not url.tls and not all(is_loopback(host) for host, _ in url.addresses):
        yield warning("tls", "Redis is reached over the network in the clear. Use rediss://.")


def _store(casino: Casino) -> Iterator[SafetyIssue]:
    try:
        check_store(casino.log, casino.house, casino.vault)
        yield from _house(casino.house.current())
        if any(map(is_in_the_clear, casino.shared.current().wallet_urls.values())):
            yield warning(WALLET_TLS, "A wallet is reached over the network in the clear.")
        if reason := casino.clock_guard.read().why_refused():
            yield danger("clock", reason)
        yield from _shard_sizes(casino.log, casino.settings)
        check_indexes(casino.log)
    except NoStore as refusal:
        yield warning("store", str(refusal))
    except (StoreUnavailable, DatabaseUnavailable) as refusal:
        yield warning("store", f"The store was not checked. {refusal}")
    except Refusal as refusal:
        yield danger("store", str(refusal))


def _database(casino: Casino, attached: bool) -> Iterator[SafetyIssue]:
    """The database's safety issues. If `attached`, it must also be this store's own."""
    try:
        attached = attached and bool(database_id(casino.log.connection))
        casino.attachment.check_file(must_exist=attached)
        if attached:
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


def _house(house: House) -> Iterator[SafetyIssue]:
    if house.demo:
        yield warning("demo", "This store is a demo: anyone can take an account and play gold.")
    for table in house.tables.values():
        if table.player_edge:
            yield warning("player-edge", edge_warning(table))


def _shard_sizes(log: Log, settings: Settings) -> Iterator[SafetyIssue]:
    if read_url(settings.redis_url).layout is Layout.CLUSTER:
        largest = max(each.size - each.trimmed for each in log.streams.marks(range(log.shards)))
        if largest > _MOVABLE_EVENTS:
            yield warning(
                "shard-size",
                f"The largest shard holds {largest:,} events. Migrating its slot would block two"
                " nodes for seconds, and may time out. Lower the setting keep-events.",
            )


def _files(*secret: Path) -> Iterator[SafetyIssue]:
    for path in secret:
        if path.exists() and path.stat().st_mode & 0o077:
            yield warning("permissions", f"Other users may open {path}. Run `chmod 600` on it.")


def _queue(settings: Settings) -> Iterator[SafetyIssue]:
    try:
        with closing(connect_queue(settings)) as queue:
            queue.exists("rq:queues")
    except (Refusal, RedisError) as error:
        yield warning("queue", f"No worker can run. {error}")
