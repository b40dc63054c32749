"""A primary that Redis Sentinel names, and replaces when it fails."""

from collections.abc import Sequence
from typing import Any

import redis

from service.store.redis.scripts import Command
from service.store.redis.transport.server import Replicas, Server
from service.store.redis.transport.urls import Address, RedisUrl

_SENTINEL_TIMEOUTS = {"socket_timeout": 0.5, "socket_connect_timeout": 0.5}


class Sentinel:
    def __init__(self, url: RedisUrl, replicas: Replicas) -> None:
        self._url, self._replicas = url, replicas
        options = url.sentinel_options | _SENTINEL_TIMEOUTS
        self._sentinels = [Server(options, address) for address in url.addresses]
        self._servers: dict[Address, Server] = {}
        self._primary: Server | None = None

    def send(self, commands: Sequence[Command]) -> list[Any]:
        try:
            primary = self._primary or self._discover()
            return primary.send(commands)
        except redis.RedisError:
            self._primary = None
            raise

    def primaries(self) -> list[Server]:
        return [self._discover()]

    def close(self) -> None:
        for server in [*self._sentinels, *self._servers.values()]:
            server.close()

    def _discover(self) -> Server:
        """Find the primary. It must confirm its role, since a sentinel may be out of date."""
        causes, asked = [], set()
        for sentinel in self._sentinels:
            try:
                server = self._named_by(sentinel)
                if server not in asked:
                    asked.add(server)
                    if server.ask("ROLE")[0] == b"master":
                        self._primary = server
                        return server
                    causes.append(f"{server.name} is a replica")
            except redis.RedisError as error:
                causes.append(str(error))
        raise redis.ConnectionError(f"Sentinel names no primary that answers ({'; '.join(causes)})")

    def _named_by(self, sentinel: Server) -> Server:
        named = sentinel.ask("SENTINEL", "GET-MASTER-ADDR-BY-NAME", self._url.name)
        if not named:
            raise redis.ResponseError(f"{sentinel.name} watches nothing named {self._url.name!r}")
        address = (named[0].decode(), int(named[1]))
        return self._servers.setdefault(address, Server(self._url.options, address, self._replicas))
