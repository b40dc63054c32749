"""The connection to the log's Redis. Replies are raw RESP2: bytes, integers, lists and None.

A command whose reply is lost is sent once more, so every write must be safe to repeat: in practice
a compare-and-set script. Any failure that remains is a StoreUnavailable. Where replicas are
required, no reply is returned, not even a read's, until the replicas have the data that it shows.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import redis
from redis.exceptions import MasterDownError, MovedError, NoPermissionError, NoScriptError

from service.refusals import Unavailable
from service.settings import Settings
from service.store.redis.scripts import Argument, Command, Script
from service.store.redis.transport.cluster import Cluster
from service.store.redis.transport.sentinel import Sentinel
from service.store.redis.transport.server import Replicas, Server
from service.store.redis.transport.urls import Layout, read_url

_WORTH_RESENDING = (
    redis.ConnectionError,
    redis.TimeoutError,
    redis.ReadOnlyError,
    MasterDownError,
    MovedError,
)
_REFUSED_IN_SCRIPT = re.compile("user executing the script|ACL failure in script")


class StoreUnavailable(Unavailable):
    """Redis did not answer, or could not do what was asked."""


class Connection:
    """The way to the log's Redis. After a failure it finds the primaries, and never re-sends."""

    def __init__(self, topology: Server | Sentinel | Cluster) -> None:
        self.topology = topology

    def call(self, *command: Argument) -> Any:
        return self._checked(self._send([command])[0])

    def run(self, commands: Sequence[Command]) -> list[Any]:
        """Send the commands in one round trip. Each names its keys within one shard."""
        return [self._checked(reply) for reply in self._send(commands)] if commands else []

    def script(self, script: Script, keys: Sequence[str], args: Sequence[Argument]) -> Any:
        (reply,) = self._send([("EVALSHA", script.sha, len(keys), *keys, *args)])
        if isinstance(reply, NoScriptError):
            (reply,) = self._send([("EVAL", script.source, len(keys), *keys, *args)])
        return self._checked(reply)

    def scan_keys(self, pattern: str) -> Iterator[list[str]]:
        """The keys that match a glob, in batches, none empty. A key may come twice."""
        try:
            for server in self.topology.primaries():
                cursor = None
                while cursor != b"0":
                    cursor, keys = server.ask("SCAN", cursor or 0, "MATCH", pattern, "COUNT", 1000)
                    if keys:
                        yield [key.decode() for key in keys]
        except redis.RedisError as error:
            raise unavailable(error) from error

    def close(self) -> None:
        self.topology.close()

    def _send(self, commands: Sequence[Command]) -> list[Any]:
        try:
            try:
                return self.topology.send(commands)
            except _WORTH_RESENDING:
                return self.topology.send(commands)
        except redis.RedisError as error:
            raise unavailable(error) from error

    def _checked(self, reply: Any) -> Any:
        if isinstance(reply, redis.ResponseError):
            raise unavailable(reply) from reply
        return reply


def connect(settings: Settings, replicas: Replicas = lambda: 0) -> Connection:
    match (url := read_url(settings.redis_url)).layout:
        case Layout.SINGLE:
            return Connection(Server(url.options, next(iter(url.addresses), None), replicas))
        case Layout.SENTINEL:
            return Connection(Sentinel(url, replicas))
        case Layout.CLUSTER:
            return Connection(Cluster(url, replicas))


def is_forbidden(error: BaseException | None) -> bool:
    """Whether Redis refused because its user lacks a right."""
    return isinstance(error, NoPermissionError) or bool(_REFUSED_IN_SCRIPT.search(str(error)))


def unavailable(error: redis.RedisError) -> StoreUnavailable:
    if isinstance(error, MovedError):
        return StoreUnavailable(
            "Another node of a Redis Cluster holds the key. A cluster's URL starts redis+cluster://."
        )
    if is_forbidden(error):
        return StoreUnavailable(
            f"Redis's user lacks a right: {error}. `doctor` names what is missing, and"
            " ops/deploy/make-users.sh has the rules to give it."
        )
    refused = isinstance(error, (redis.ResponseError, redis.AuthenticationError))
    return StoreUnavailable(f"Redis {'refused' if refused else 'did not answer'}: {error}")
