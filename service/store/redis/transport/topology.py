"""Which servers hold the store, as its URL says.

A topology never re-sends. After a failure it finds the primaries again, so that the caller's
re-send reaches the right server.
"""

from collections.abc import Sequence
from typing import Any, Protocol

from service.store.redis.scripts import Command
from service.store.redis.transport.cluster import Cluster
from service.store.redis.transport.sentinel import Sentinel
from service.store.redis.transport.server import Replicas, Server
from service.store.redis.transport.urls import Layout, RedisUrl


class Topology(Protocol):
    def send(self, commands: Sequence[Command]) -> list[Any]:
        """A reply for each command, which may be an error."""

    def primaries(self) -> list[Server]: ...

    def close(self) -> None: ...


class SingleServer(Server):
    def primaries(self) -> list[Server]:
        return [self]


def topology_of(url: RedisUrl, replicas: Replicas) -> Topology:
    match url.layout:
        case Layout.SINGLE:
            return SingleServer(url.options, next(iter(url.addresses), None), replicas)
        case Layout.SENTINEL:
            return Sentinel(url, replicas)
        case Layout.CLUSTER:
            return Cluster(url, replicas)
