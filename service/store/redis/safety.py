"""Whether the Redis servers behind a URL can be trusted with events. It changes nothing.

Replicas are held to the same settings as primaries, since a failover makes them primaries.
"""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from enum import StrEnum

import redis
from msgspec import Struct

from service.settings import Settings
from service.store.redis.connection import Connection, unavailable
from service.store.redis.rights import WRITES, may_run, missing_migration_rights, missing_rights
from service.store.redis.transport.server import Server
from service.store.redis.transport.urls import Address, Layout, RedisUrl, read_url

_OLDEST = 7
_NEARLY_FULL = 0.8
# The first Redis seen to replay its append-only file whatever the default user's rights. Valkey
# reports itself as 7.2.
_LOADS_AS_NO_USER = (8, 8)


class Severity(StrEnum):
    DANGER = "danger"
    WARNING = "warning"


class SafetyIssue(Struct, frozen=True):
    """A danger or a warning. `check` is its stable name, and `detail` says how to put it right."""

    severity: Severity
    check: str
    detail: str


class Unwaivable(SafetyIssue, frozen=True):
    """A danger that no flag accepts, though others under the same `check` may be."""


def danger(check: str, detail: str) -> SafetyIssue:
    return SafetyIssue(Severity.DANGER, check, detail)


def warning(check: str, detail: str) -> SafetyIssue:
    return SafetyIssue(Severity.WARNING, check, detail)


# Each setting, the value that it needs, and what any other value risks.
_SETTINGS = {
    "appendonly": ("yes", "a restart loses events"),
    "appendfsync": ("always", "a crash loses answered commands"),
    "no-appendfsync-on-rewrite": ("no", "a crash in a rewrite loses commands"),
    "aof-load-truncated": ("no", "after a power cut, the second restart can lose commands"),
    "maxmemory-policy": ("noeviction", "a full memory deletes data"),
}
WALLET_TLS = "wallet-tls"
WAIVABLE = (
    *(*_SETTINGS, "default-user", "replicas", "role", "version", "unchecked"),
    *("database", "standby"),  # of PostgreSQL
    WALLET_TLS,
)

Info = dict[str, str]


def is_waived(issue: SafetyIssue, settings: Settings) -> bool:
    asked = settings.allow_unsafe_store or issue.check in settings.waived_checks
    return asked and issue.check in WAIVABLE and not isinstance(issue, Unwaivable)


def inspect_servers(connection: Connection, redis_url: str, replicas: int) -> list[SafetyIssue]:
    url = read_url(redis_url)
    try:
        primaries = connection.topology.primaries()
        return [c for server in primaries for c in _primary(server, url, replicas)]
    except redis.RedisError as error:
        raise unavailable(error) from error


def _primary(server: Server, url: RedisUrl, required: int) -> Iterator[SafetyIssue]:
    try:
        info = read_info(server)
    except redis.ResponseError as error:
        yield danger(
            "unchecked", f"{server.name} does not answer INFO ({error}). Let this user run it."
        )
        return
    yield from _any_server(server, info)
    yield from _rights(server, url, info)
    if info.get("role") != "master":
        yield danger("role", f"{server.name} is a replica. Name its primary in the URL.")
    if info.get("cluster_enabled") == "1" and url.layout is not Layout.CLUSTER:
        yield danger("role", f"{server.name} is in a cluster. Start the URL with redis+cluster://.")
    replicas = _replicas(info)
    yield from _replication(server, url.layout, required, len(replicas))
    for address in replicas:
        with closing(Server(url.options, address)) as replica:
            try:
                yield from _any_server(replica, read_info(replica))
            except redis.RedisError as error:
                yield warning("replicas", f"The replica {replica.name} was not checked: {error}")


def _any_server(server: Server, info: Info) -> Iterator[SafetyIssue]:
    version = tuple(int(part) for part in re.findall(r"\d+", info.get("redis_version", "0")))
    if version[0] < _OLDEST:
        yield danger("version", f"{server.name} runs Redis {version[0]}. Use {_OLDEST} or later.")
        return
    yield from _configuration(server, info)
    if version < _LOADS_AS_NO_USER:
        yield from _default_user(server)
    used, limit = int(info.get("used_memory", 0)), int(info.get("maxmemory", 0))
    if limit and used > _NEARLY_FULL * limit:
        yield warning(
            "memory",
            f"{server.name} uses {used / limit:.0%} of its maxmemory, and commands get a 503 once"
            " it is full. Raise the limit.",
        )
    if "err" in (info.get("aof_last_write_status"), info.get("aof_last_bgrewrite_status")):
        yield warning("disk", f"{server.name} failed to write its append-only file. See its log.")


def _configuration(server: Server, info: Info) -> Iterator[SafetyIssue]:
    found = _read_settings(server, info)
    for name, (needed, risk) in _SETTINGS.items():
        if found.get(name, needed) != needed:
            detail = f"{server.name} has `{name} {found[name]}`: {risk}."
            yield danger(name, f"{detail} Set `{name} {needed}`.")
    if hidden := [f"`{name} {_SETTINGS[name][0]}`" for name in _SETTINGS if name not in found]:
        yield danger(
            "unchecked",
            f"{server.name} does not show whether it has {' and '.join(hidden)}. Let this user run"
            " CONFIG GET, or confirm it with whoever runs the server.",
        )


def _read_settings(server: Server, info: Info) -> dict[str, str]:
    """Redis's settings. Where a managed service disables CONFIG, INFO still shows two."""
    found = {}
    if "aof_enabled" in info:
        found["appendonly"] = "yes" if info["aof_enabled"] == "1" else "no"
    if "maxmemory_policy" in info:
        found["maxmemory-policy"] = info["maxmemory_policy"]
    with suppress(redis.ResponseError):
        pairs = [part.decode() for part in server.ask("CONFIG", "GET", *_SETTINGS)]
        found.update(zip(pairs[::2], pairs[1::2], strict=True))
    return found


def _rights(server: Server, url: RedisUrl, info: Info) -> Iterator[SafetyIssue]:
    lacks = list(missing_rights(server, url.options.get("username") or "default"))
    if url.layout is Layout.CLUSTER and "valkey_version" in info:
        lacks += missing_migration_rights(server)
    return (warning("rights", lack) for lack in lacks)


def _default_user(server: Server) -> Iterator[SafetyIssue]:
    """Check that the default user may write: a restart drops scripts' writes that it may not."""
    cure = "Write `user default off ~* &* +@all`, which nobody can log in as."
    if (allowed := may_run(server, "default", *WRITES)) is None:
        yield warning(
            "default-user",
            f"This user may not run ACL DRYRUN on {server.name}, so check for yourself that its"
            f" default user has every right: otherwise a restart drops events. {cure}",
        )
    elif not allowed:
        yield danger(
            "default-user",
            f"The default user of {server.name} may not write, so a restart drops events. {cure}",
        )


def _replication(
    server: Server, layout: Layout, required: int, count: int
) -> Iterator[SafetyIssue]:
    fails_over = layout is Layout.SENTINEL or count > 0  # a provider may promote any replica
    has = f"{server.name} has {count} replicas online, and --replicas is {required}"
    if fails_over and not required:
        yield danger("replicas", f"{has}: a failover loses answered commands. Require them.")
    elif count < required:
        yield warning("replicas", f"{has}: its shards answer 503 until there are enough.")
    elif count > required:
        yield warning("replicas", f"{has}: promoting one that lags loses answered commands.")


def read_info(server: Server) -> Info:
    lines = server.ask("INFO").decode(errors="replace").splitlines()
    return dict(line.partition(":")[::2] for line in lines)


def _replicas(info: Info) -> list[Address]:
    listed = (info.get(f"slave{n}", "") for n in range(int(info.get("connected_slaves", 0))))
    fields = [dict(pair.partition("=")[::2] for pair in line.split(",")) for line in listed]
    return [(it["ip"], int(it["port"])) for it in fields if it.get("state") == "online"]
