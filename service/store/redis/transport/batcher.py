"""Commands that threads send during one round trip to Redis go together in the next.

Redis then wakes, reads and syncs once for many commands. No command waits for a batch to fill.
"""

import threading
from collections.abc import Callable
from typing import Any

import redis

Exchange = Callable[[list[bytes]], list[Any]]
"""Sends packed commands in one pipeline, and gives a reply for each."""


class _CommandBatch:
    def __init__(self) -> None:
        self.commands: list[bytes] = []
        self.replies: list[Any] = []
        self.error: redis.RedisError | None = None
        self.unfinished = threading.Lock()  # an Event costs ten times as much
        self.unfinished.acquire()


class Batcher:
    """Joins threads' commands into one round trip. The first sends it, and a failure hits all."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._next = _CommandBatch()
        self._joining, self._sending = threading.Lock(), threading.Lock()

    def send(self, commands: list[bytes]) -> list[Any]:
        """The replies to these commands, of which there must be some. They stay together."""
        with self._joining:
            batch, first = self._next, len(self._next.commands)
            batch.commands += commands
        if first == 0:
            self._send_batch(batch)
        with batch.unfinished:
            if not batch.replies:
                raise batch.error or redis.ConnectionError("The thread that sent it was stopped")
            return batch.replies[first : first + len(commands)]

    def _send_batch(self, batch: _CommandBatch) -> None:
        try:
            with self._sending:
                self._close(batch)
                batch.replies = self._exchange(batch.commands)
        except redis.RedisError as error:
            batch.error = error
        finally:
            self._close(batch)  # a signal may have interrupted the wait for `_sending`
            batch.unfinished.release()

    def _close(self, batch: _CommandBatch) -> None:
        with self._joining:
            if self._next is batch:
                self._next = _CommandBatch()
