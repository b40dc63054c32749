"""One Redis server, and a pool of connections to it, which this package calls links."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import redis
from hiredis import pack_command
from redis.exceptions import MasterDownError

from service.store.redis.scripts import Argument, Command, Script
from service.store.redis.transport.batcher import Batcher
from service.store.redis.transport.urls import Address, Options, new_link

TIMEOUT_SECONDS = 2

_LINK = {
    "socket_timeout": TIMEOUT_SECONDS,
    "socket_connect_timeout": TIMEOUT_SECONDS,
    "driver_info": None,
}
_RAW_REPLIES = {"protocol": 2, "decode_responses": False}
_REST_SECONDS = 1
_REPLICA_MILLISECONDS = 1000
_BARRIER = Script("barrier").source

Replicas = Callable[[], int]  # how many must confirm a command. It can change while a process runs.


class NotReplicated(redis.RedisError):
    """Too few replicas confirmed in time. What was written stays written."""


class Server:
    """One Redis server. After two timeouts in a row, every call fails at once for a second.

    Otherwise requests would queue behind threads that each wait out a server that hangs.
    """

    def __init__(
        self, options: Options, address: Address | None = None, replicas: Replicas = lambda: 0
    ) -> None:
        place = {"host": address[0], "port": address[1]} if address else {}
        self.name = f"{address[0]}:{address[1]}" if address else str(options.get("path"))
        self._options = _LINK | options | place | _RAW_REPLIES
        self._required, self._replicas = replicas, 0
        self._idle: list[Any] = []
        self._batcher = Batcher(self._exchange_and_wait)
        self._strikes, self._rests_until = 0, 0.0

    def send(self, commands: Sequence[Command]) -> list[Any]:
        """The replies, errors among them, once the required replicas have all that they show.

        WAIT counts only its own link's writes, so a write goes between the commands and it. That
        covers what the commands read too, and shows that the replicas still follow this server.
        Each thread adds its own, since in a cluster another thread's key may be migrating.
        """
        self._replicas = self._required()
        if not self._replicas:
            return self._batcher.send(_packed(*commands))
        barrier = ("EVAL", _BARRIER, 1, f"ft:barrier:{{{_hashed_part(key_of(commands[0]))}}}")
        *replies, written = self._batcher.send(_packed(*commands, barrier))
        _checked(written)
        return replies

    def ask(self, *command: Argument) -> Any:
        """A question about the server itself, which waits for no replica."""
        return _checked(self._exchange(_packed(command))[0])

    def primaries(self) -> list["Server"]:
        return [self]

    def close(self) -> None:
        """Close every link. One that is in use is closed as soon as its replies are in."""
        idle, self._idle = self._idle, []
        _disconnect(idle)

    def _exchange_and_wait(self, commands: list[bytes]) -> list[Any]:
        """Send the batch with one WAIT for the replicas, which serves all of its threads."""
        if not self._replicas:
            return self._exchange(commands)
        wait = ("WAIT", self._replicas, _REPLICA_MILLISECONDS)
        *replies, confirmed = self._exchange(commands + _packed(wait))
        if _checked(confirmed) < self._replicas:
            self._strike()
            raise NotReplicated(
                f"{confirmed} of the {self._replicas} required replicas of {self.name} confirmed"
            )
        self._strikes = 0
        return replies

    def _exchange(self, commands: list[bytes]) -> list[Any]:
        if self._strikes > 1 and time.monotonic() < self._rests_until:
            raise redis.TimeoutError(f"{self.name} or its replicas keep timing out")
        idle = self._idle
        try:
            link = idle.pop()
        except IndexError:
            link = new_link(self._options)
        try:
            link.send_packed_command([b"".join(commands)], check_health=False)
            replies = [_reply(link) for _ in commands]
        except BaseException as error:
            link.disconnect()  # or the next caller would read this one's replies
            self.close()  # what broke this link has probably broken the others
            if isinstance(error, redis.TimeoutError):
                self._strike()
            raise
        idle.append(link)
        if idle is not self._idle:
            _disconnect(idle)
        if not self._replicas:
            self._strikes = 0
        return replies

    def _strike(self) -> None:
        self._strikes += 1
        self._rests_until = time.monotonic() + _REST_SECONDS


def key_of(command: Command) -> str:
    """A command's first key, which decides where it runs."""
    at = 3 if command[0] in ("EVAL", "EVALSHA") else 2 if command[0] == "XINFO" else 1
    key = command[at] if at < len(command) else ""
    return key.decode() if isinstance(key, bytes) else str(key)


def raise_any(replies: list[Any], *errors: type[redis.RedisError]) -> list[Any]:
    """The replies, unless one of them is one of these errors."""
    for reply in replies:
        if isinstance(reply, errors):
            raise reply
    return replies


def _packed(*commands: Command) -> list[bytes]:
    return list(map(pack_command, commands))  # type: ignore[arg-type]


def _hashed_part(key: str) -> str:
    return key.partition("{")[2].partition("}")[0] or key


def _disconnect(links: list[Any]) -> None:
    with suppress(IndexError):
        while True:
            links.pop().disconnect()


def _reply(link: Any) -> Any:
    try:
        return link.read_response()
    except (redis.ReadOnlyError, MasterDownError):
        raise  # a demoted primary keeps its links open; only a new link can reach the new primary
    except redis.ResponseError as error:
        return error.with_traceback(None)


def _checked(reply: Any) -> Any:
    if isinstance(reply, redis.ResponseError):
        raise reply
    return reply
