"""Connections on which urllib3's `total` time limit really bounds the whole request.

By itself urllib3 applies what is left of it to each socket operation, and not to the DNS lookup.
A server that sent a byte a second could then hold a caller for ever.

They go straight to the host: HTTPS_PROXY and its like are not read.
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


def pool_for(
    url: str, seconds: float, size: int, tls: ssl.SSLContext | None = None, idle_seconds: float = 10
) -> urllib3.HTTPConnectionPool:
    """A pool of up to `size` connections, which neither retries nor follows a redirect.

    One that was idle for `idle_seconds` is not used again: a NAT or a load balancer may have
    forgotten it, without a word to either end.
    """
    limit = urllib3.Timeout(total=seconds)
    pool = urllib3.connection_from_url(url, timeout=limit, maxsize=size, retries=False)
    pool.ConnectionCls, pool.conn_kw["idle_seconds"] = _Plain, idle_seconds
    if pool.scheme == "https":  # one context for all, since loading the trusted roots is slow
        pool.ConnectionCls = _Secure
        pool.conn_kw["ssl_context"] = tls or ssl.create_default_context()
    return pool


def tls_cause(error: urllib3.exceptions.SSLError) -> str:
    """OpenSSL's cause, without the host's name."""
    cause = error.args[0]
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted: {cause.verify_message.partition(',')[0].lower()}"
    return str(getattr(cause, "reason", None) or type(cause).__name__).lower().replace("_", " ")


class _TimedReader(io.RawIOBase):
    """A socket's reader whose reads share one deadline, set by the socket's present timeout."""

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

    def __init__(self, *args: Any, idle_seconds: float = 0, **options: Any) -> None:
        super().__init__(*args, **options)
        self._idle_seconds, self._used_at = idle_seconds, 0.0

    @property
    def is_connected(self) -> bool:
        """Whether the pool may use this connection again. One that has long been idle is not."""
        return time.monotonic() - self._used_at < self._idle_seconds and super().is_connected

    def connect(self) -> None:
        _connect_in_time(self, super().connect)

    def endheaders(self, *args: Any, **options: Any) -> None:
        self._used_at = time.monotonic()
        super().endheaders(*args, **options)


class _Secure(_Plain, HTTPSConnection):
    pass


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
