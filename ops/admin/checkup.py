"""All that `doctor` looks at: the check made at start-up, and what else stands between a store and
real money."""

import ipaddress
from collections.abc import Iterator
from contextlib import closing, suppress

from redis import RedisError

from ops.admin.preflight import check_store, redis_concerns
from ops.local.folder import DataFolder
from service.adapters.files.table_file import edge_warning
from service.adapters.log import NoStore
from service.adapters.redis.connection import StoreUnavailable
from service.adapters.redis.safety import Concern, Severity, danger, warning
from service.adapters.redis.transport.urls import Layout, read_url
from service.app.casino import Casino
from service.refusals import Refusal
from service.settings import Settings
from workers.queue import connect_queue

_MOVABLE_EVENTS = (
    1_000_000  # a slot migration moves a stream whole, and blocks both nodes meanwhile
)


def checkup(casino: Casino) -> list[Concern]:
    """Dangers come first."""
    settings = casino.settings
    found = [*redis_concerns(casino), *_link(settings), *_store(casino), *_files(casino)]
    return sorted([*found, *_queue(settings)], key=lambda it: it.severity is not Severity.DANGER)


def _link(settings: Settings) -> Iterator[Concern]:
    url = read_url(settings.redis_url)
    if url.addresses and not (url.options.get("password") or url.options.get("ssl_certfile")):
        yield warning("password", "Redis takes no password: whoever reaches it can erase the log.")
    if not url.tls and not all(_is_loopback(host) for host, _ in url.addresses):
        yield warning("tls", "Redis is reached over the network in the clear. Use rediss://.")


def _store(casino: Casino) -> Iterator[Concern]:
    folder = casino.settings.data_dir
    try:
        if casino.vault.inline or any(folder.glob("*")):
            check_store(casino)
        else:
            yield warning("store", f"Keys and checkpoints were not checked: {folder} holds none.")
        yield from _house(casino)
        if fault := casino.clock_guard.read().fault():
            yield danger("clock", fault)
        yield from _shard_sizes(casino)
    except NoStore as refusal:
        yield warning("store", str(refusal))
    except StoreUnavailable as refusal:
        yield warning("store", f"The store was not checked. {refusal}")
    except Refusal as refusal:
        yield danger("store", str(refusal))


def _house(casino: Casino) -> Iterator[Concern]:
    house = casino.house.current()
    if house.demo:
        yield warning("demo", "This store is a demo: anyone can take an account and play gold.")
    for table in house.tables.values():
        if table.player_edge:
            yield warning("player-edge", edge_warning(table))


def _shard_sizes(casino: Casino) -> Iterator[Concern]:
    if read_url(casino.settings.redis_url).layout is Layout.CLUSTER:
        largest = max(casino.log.sizes())
        if largest > _MOVABLE_EVENTS:
            yield warning(
                "shard-size",
                f"The largest shard holds {largest:,} events. Migrating its slot would block two"
                " nodes for seconds, and may time out.",
            )


def _files(casino: Casino) -> Iterator[Concern]:
    folder = DataFolder(casino.settings.data_dir)
    for path in (casino.vault.path, folder.credentials_file):
        if path.exists() and path.stat().st_mode & 0o077:
            yield warning("permissions", f"Other users may open {path}. Run `chmod 600` on it.")


def _queue(settings: Settings) -> Iterator[Concern]:
    try:
        with closing(connect_queue(settings)) as queue:
            queue.exists("rq:queues")
    except (Refusal, RedisError) as error:
        yield warning("queue", f"No worker can run. {error}")


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
