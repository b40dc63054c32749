"""Commands that threads send during one round trip to Redis go together in the next.

Redis then wakes, reads and syncs once for many commands. No command waits for a batch to fill.
"""

import threading
from collections.abc import Callable
from typing import Any

import redis

Exchange = Callable[[list[bytes]], list[Any]]
"""Sends packed commands in one pipeline, and gives a reply for each."""


class _Trip:
    def __init__(self) -> None:
        self.commands: list[bytes] = []
        self.replies: list[Any] = []
        self.error: redis.RedisError | None = None
        self.unfinished = threading.Lock()  # an Event costs ten times as much
        self.unfinished.acquire()


class Batcher:
    """The first thread to join a batch sends it for all. If that fails, it fails for all."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._next = _Trip()
        self._boarding, self._road = threading.Lock(), threading.Lock()

    def send(self, commands: list[bytes]) -> list[Any]:
        """The replies to these commands, of which there must be some. They stay together."""
        with self._boarding:
            trip, first = self._next, len(self._next.commands)
            trip.commands += commands
        if first == 0:
            self._drive(trip)
        with trip.unfinished:
            if not trip.replies:
                raise trip.error or redis.ConnectionError("The thread that sent it was stopped")
            return trip.replies[first : first + len(commands)]

    def _drive(self, trip: _Trip) -> None:
        try:
            with self._road:
                self._close(trip)
                trip.replies = self._exchange(trip.commands)
        except redis.RedisError as error:
            trip.error = error
        finally:
            self._close(trip)  # a signal may have interrupted the wait for `_sending`
            trip.unfinished.release()

    def _close(self, trip: _Trip) -> None:
        with self._boarding:
            if self._next is trip:
                self._next = _Trip()
