"""Redis Cluster: each command goes to the primary that owns the slot of its first key.

redis-py's own cluster client is not used: it re-sends commands without telling the caller, and
cannot send WAIT on the same connection as a command.

An ASK redirection is not followed. While a slot migrates its keys lie on two servers, and no
script can run on them; the shard is unavailable until they are together again.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import redis
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot
from redis.exceptions import AskError, ClusterDownError, MovedError, TryAgainError

from service.store.redis.scripts import Command
from service.store.redis.transport.server import Replicas, Server, key_of, raise_any
from service.store.redis.transport.urls import Address, RedisUrl


class Cluster:
    def __init__(self, url: RedisUrl, replicas: Replicas) -> None:
        self._url, self._replicas = url, replicas
        self._servers: dict[Address, Server] = {}
        self._owners: list[Server | None] = []
        self._known = url.addresses

    def send(self, commands: Sequence[Command]) -> list[Any]:
        """Send each primary its commands, together and in order, one primary after another."""
        replies: dict[int, Any] = {}
        for server, numbers in self._split(commands).items():
            share = self._send_to(server, [commands[number] for number in numbers])
            replies.update(zip(numbers, share, strict=True))
        return [replies[number] for number in range(len(commands))]

    def primaries(self) -> list[Server]:
        self._read_slots()
        if None in self._owners:
            raise redis.ConnectionError("Some of the cluster's slots have no primary")
        return list(dict.fromkeys(filter(None, self._owners)))

    def close(self) -> None:
        for server in list(self._servers.values()):
            server.close()

    def _split(self, commands: Sequence[Command]) -> dict[Server, list[int]]:
        shares = defaultdict(list)
        for number, command in enumerate(commands):
            shares[self._owner(key_slot(key_of(command).encode()))].append(number)
        return shares

    def _owner(self, slot: int) -> Server:
        if not (self._owners and self._owners[slot]):
            self._read_slots()
        if owner := self._owners[slot]:
            return owner
        raise redis.ConnectionError(f"Slot {slot} of the cluster has no primary")

    def _send_to(self, server: Server, commands: Sequence[Command]) -> list[Any]:
        try:
            return raise_any(server.send(commands), AskError, TryAgainError, ClusterDownError)
        except MovedError:
            self._read_slots(first=server)
            raise
        except (AskError, TryAgainError):
            raise redis.ConnectionError(f"A slot of {server.name} is migrating") from None
        except redis.RedisError:
            with suppress(redis.RedisError):
                self._read_slots(last=server)
            raise

    def _read_slots(self, first: Server | None = None, last: Server | None = None) -> None:
        servers = [self._server(address) for address in self._known]
        random.shuffle(servers)
        causes = []
        for server in sorted(servers, key=lambda it: (it is not first, it is last)):
            try:
                return self._learn(server, server.ask("CLUSTER", "SLOTS"))
            except redis.RedisError as error:
                causes.append(str(error))
        raise redis.ConnectionError(f"No node of the cluster gave its slots ({causes[0]})")

    def _learn(self, teller: Server, ranges: list[Any]) -> None:
        owners: list[Server | None] = [None] * REDIS_CLUSTER_HASH_SLOTS
        known = set(self._url.addresses)
        same_host = teller.name.rpartition(":")[0]  # what an empty host stands for
        for first, last, *nodes in ranges:
            addresses = [(host.decode() if host else same_host, port) for host, port, *_ in nodes]
            owners[first : last + 1] = [self._server(addresses[0])] * (last + 1 - first)
            known.update(addresses)
        self._owners, self._known = owners, list(known)

    def _server(self, address: Address) -> Server:
        return self._servers.setdefault(address, Server(self._url.options, address, self._replicas))
