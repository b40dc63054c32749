"""The one door to Redis. Replies are raw RESP2: bytes, integers, lists and None.

A command whose reply is lost is sent once more, so every write must be safe to repeat: in
practice a compare-and-set script. Any failure that remains is a StoreUnavailable.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import redis
from redis.exceptions import NoScriptError

from service.refusals import Unavailable
from service.settings import Settings
from service.store.scripts import Argument, Command, Script

TIMEOUT_SECONDS = 2


class StoreUnavailable(Unavailable):
    """Redis did not answer, or could not do what was asked."""


class Connection:
    def __init__(self, pool: redis.ConnectionPool) -> None:
        self._pool = pool
        self._idle: list[Any] = []

    def call(self, *command: Argument) -> Any:
        return self.run([command])[0]

    def run(self, commands: Sequence[Command]) -> list[Any]:
        """Send the commands in one round trip. Each names its keys within one shard."""
        return [_checked(reply) for reply in self._send(commands)] if commands else []

    def script(self, script: Script, keys: Sequence[str], args: Sequence[Argument]) -> Any:
        (reply,) = self._send([("EVALSHA", script.sha, len(keys), *keys, *args)])
        if isinstance(reply, NoScriptError):
            (reply,) = self._send([("EVAL", script.source, len(keys), *keys, *args)])
        return _checked(reply)

    def scan_keys(self, pattern: str) -> Iterator[list[str]]:
        """The keys that match a glob, in batches, none empty. A key may come twice."""
        cursor = None
        while cursor != b"0":
            cursor, keys = self.call("SCAN", cursor or 0, "MATCH", pattern, "COUNT", 1000)
            if keys:
                yield [key.decode() for key in keys]

    def close(self) -> None:
        while self._idle:
            self._idle.pop().disconnect()

    def _send(self, commands: Sequence[Command]) -> list[Any]:
        try:
            link = self._idle.pop()
        except IndexError:
            link = self._pool.connection_class(**self._pool.connection_kwargs)
        try:
            try:
                return _exchange(link, commands)
            except (redis.ConnectionError, redis.TimeoutError):
                return _exchange(link, commands)
        except redis.RedisError as error:
            raise StoreUnavailable(f"Redis did not answer: {error}") from error
        finally:
            self._idle.append(link)


def connect(settings: Settings) -> Connection:
    pool = redis.ConnectionPool.from_url(
        settings.redis_url,
        protocol=2,
        socket_timeout=TIMEOUT_SECONDS,
        socket_connect_timeout=TIMEOUT_SECONDS,
    )
    return Connection(pool)


def _exchange(link: Any, commands: Sequence[Command]) -> list[Any]:
    try:
        link.send_packed_command(link.pack_commands(commands))
        return [_reply(link) for _ in commands]
    except BaseException:
        link.disconnect()  # or the next caller would read this one's replies
        raise


def _reply(link: Any) -> Any:
    try:
        return link.read_response()
    except redis.ResponseError as error:
        return error


def _checked(reply: Any) -> Any:
    if isinstance(reply, redis.ResponseError):
        raise StoreUnavailable(f"Redis refused: {reply}") from reply
    return reply
