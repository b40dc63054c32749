"""The data folder's own Redis: on loopback, behind a password, and synced before every reply."""

import os
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import redis

from ops.errors import CouldNotRun
from ops.local.folder import DataFolder, FolderInUse, read_json, write_json
from ops.local.processes import LOOPBACK, Process, free_port, is_free
from ops.local.redis_program import find_server
from service.store.files.durable import write_durably

_START_SECONDS = 600  # a large append-only file takes a while to load
_OWN_URL = re.compile(rf"redis://:[0-9a-f]{{48}}@{re.escape(LOOPBACK)}:(?P<port>\d+)")
_SERVER_FILE = "server.json"
_CONFIGURATION = """\
bind {host}
requirepass {password}
appendonly yes
appendfsync always
aof-load-truncated no
save ""
maxmemory-policy noeviction
"""


class LocalRedis:
    """The data folder's own Redis. It inherits the folder's `lock`, and holds it while it runs."""

    def __init__(self, folder: DataFolder, lock: int, family: str | None = None) -> None:
        self._folder, self._lock = folder, lock
        known = recorded_server(folder)
        family, self._program = find_server(known.get("family", family))
        self._password = known.get("password") or secrets.token_hex(24)
        self._port = int(known.get("port", 0))
        if not (self._port and is_free(self._port)):
            self._port = free_port()
        kept = {"family": family, "password": self._password, "port": str(self._port)}
        write_json(folder.redis / _SERVER_FILE, kept)
        self.url = self._url(self._port)
        folder.set_credential("redis_url", self.url)

    def start(self) -> Process:
        """Start on a port that no client knows, rewrite the append-only file, then open for use.

        Redis loads a file that a crash cut off inside a script's writes, but its next restart then
        drops everything written since. Rewriting the file before the first write prevents that, so
        this start alone may load such a file.
        """
        folder, private = self._folder, free_port()
        configuration = _CONFIGURATION.format(host=LOOPBACK, password=self._password)
        write_durably(folder.redis / "redis.conf", configuration.encode())
        argv: list[str | Path] = [self._program, folder.redis / "redis.conf", "--dir", folder.redis]
        argv += ["--port", str(private), "--aof-load-truncated", "yes"]
        argv += ["--hz", "200"]  # Redis notices that a rewrite has ended only at its next tick
        # Redis writes files of its own, so root runs it as the user that they belong to.
        user = folder.redis.stat().st_uid if os.geteuid() == 0 else None
        log = folder.logs / "redis.log"
        process = Process(argv, log, inherit=[self._lock], user=user)
        with closing(redis.Redis.from_url(self._url(private))) as client, ExitStack() as on_failure:
            on_failure.callback(process.stop)
            process.wait_until(_retried(client.bgrewriteaof), _START_SECONDS)
            process.wait_until(_retried(lambda: _is_rewritten(client)), _START_SECONDS)
            client.config_set("aof-load-truncated", "no", "hz", 10)
            process.wait_until(_retried(lambda: client.config_set("port", self._port)), 10)
            on_failure.pop_all()
        return process

    def _url(self, port: int) -> str:
        return f"redis://:{self._password}@{LOOPBACK}:{port}"


def recorded_server(folder: DataFolder) -> dict[str, str]:
    """The `family`, `password` and `port` of the folder's own Redis. Empty if it has none."""
    file = folder.redis / _SERVER_FILE
    return read_json(file) if file.exists() else {}


@contextmanager
def borrowed_redis(folder: DataFolder, given_url: str, create: bool = False) -> Iterator[str]:
    """Gives the store's URL. If the folder has its own Redis and `up` is not running it, run it.

    With `create`, a folder gets a Redis of its own unless its credentials name somebody else's.
    """
    with ExitStack() as stack:
        if not given_url and (recorded_server(folder) or (create and _names_no_other(folder))):
            with suppress(FolderInUse):
                server = LocalRedis(folder, stack.enter_context(folder.locked()))
                stack.callback(server.start().stop)
                given_url = server.url
        yield given_url or named_redis(folder)


def named_redis(folder: DataFolder) -> str:
    """The URL in the folder's credentials, unless that is of its own Redis, and that is gone."""
    url = folder.credentials()["redis_url"]
    own = _OWN_URL.fullmatch(url)
    if own and not recorded_server(folder) and is_free(int(own["port"])):
        raise CouldNotRun(
            f"{folder.redis} is missing, and no Redis answers on port {own['port']}. Put it back"
            " or start your Redis. If it is lost, run `fortunes-tower restore --from-database`."
        )
    return url


def _names_no_other(folder: DataFolder) -> bool:
    url = folder.credential("redis_url")
    return url is None or bool(_OWN_URL.fullmatch(url))


def _retried(ask: Callable[[], object]) -> Callable[[], bool]:
    """`ask` as a condition to wait for: an error, as from a Redis that is loading, is a no."""

    def holds() -> bool:
        with suppress(redis.RedisError):
            return bool(ask())
        return False

    return holds


def _is_rewritten(client: redis.Redis) -> bool:
    state: Any = client.info("persistence")
    busy = state["aof_rewrite_in_progress"] or state["aof_rewrite_scheduled"]
    if not busy and state["aof_last_bgrewrite_status"] != "ok":
        raise OSError("Redis could not rewrite its append-only file. Is the disk full?")
    return not busy
