"""Connections on which urllib3's `total` time limit really bounds the whole request.

By itself urllib3 applies what is left of it to each socket operation, and not to the DNS lookup.
A server that sent a byte a second could then hold a caller for ever.
"""

import http.client
import io
import socket
import ssl
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection


def pool_for(url: str, seconds: float, size: int) -> urllib3.HTTPConnectionPool:
    """It keeps up to `size` connections, and neither retries nor follows a redirect."""
    limit = urllib3.Timeout(total=seconds)
    pool = urllib3.connection_from_url(url, timeout=limit, maxsize=size, retries=False)
    pool.ConnectionCls = _Plain
    if pool.scheme == "https":  # one context for all, since loading the trusted roots is slow
        pool.ConnectionCls, pool.conn_kw["ssl_context"] = _Secure, ssl.create_default_context()
    return pool


class _TimedReader(io.RawIOBase):
    """All its reads together get the time limit that the socket has now."""

    def __init__(self, sock: socket.socket, raw: io.RawIOBase) -> None:
        self._socket, self._raw = sock, raw
        self._deadline = time.monotonic() + (sock.gettimeout() or 0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self._socket.settimeout(left)
        return self._raw.readinto(buffer)

    def close(self) -> None:
        self._raw.close()
        super().close()


class _TimedResponse(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **options: Any) -> None:
        super().__init__(sock, *args, **options)
        self.fp = io.BufferedReader(_TimedReader(sock, self.fp.detach()))

    def begin(self) -> None:
        """Skip every interim answer, where the base class skips only a 100.

        Otherwise the real answer would be left on the connection, for the next request to read.
        """
        super().begin()
        while self.status < 200:
            self.headers = None  # type: ignore[assignment]  # or `begin` would do nothing
            super().begin()


class _Plain(HTTPConnection):
    response_class = _TimedResponse

    def connect(self) -> None:
        _connect_in_time(self, super().connect)


class _Secure(HTTPSConnection):
    response_class = _TimedResponse

    def connect(self) -> None:
        _connect_in_time(self, super().connect)


def _connect_in_time(connection: HTTPConnection, connect: Callable[[], None]) -> None:
    """A DNS lookup cannot be interrupted, so it runs in a thread that can be left behind."""
    connected: Future[None] = Future()

    def run() -> None:
        try:
            connect()
            connected.set_result(None)
        except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
            connected.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        connected.result(urllib3.Timeout.resolve_default_timeout(connection.timeout))
    except TimeoutError:
        connected.add_done_callback(lambda _: connection.close())
        raise urllib3.exceptions.ConnectTimeoutError("Connecting took too long.") from None
