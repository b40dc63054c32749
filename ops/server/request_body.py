"""A request's body, received so that a client that stalls holds no thread and little memory.

The event loop receives the first piece before the request gets a thread. That is the whole of any
body but a file. The rest of a file is received only as the application reads it, which it does
once it has accepted the caller, and only a few requests may do that at once.
"""

import asyncio
import io
import threading
from collections.abc import Awaitable, Callable
from typing import Any

from werkzeug.exceptions import ClientDisconnected, HTTPException, RequestTimeout, TooManyRequests

PIECE_BYTES = 32 * 1024
PIECE_SECONDS = 15

Receive = Callable[[], Awaitable[dict[str, Any]]]


class RequestBody(io.BufferedIOBase):
    """WSGI's input stream, over ASGI's `receive`. Reading past what came whole and in time raises.

    `length` is None for a chunked body. `uploads` counts the files that are in memory. Each piece
    must arrive within `seconds`.
    """

    def __init__(
        self, receive: Receive, length: int | None, uploads: threading.Semaphore, seconds: float
    ) -> None:
        self._receive, self._missing, self._uploads = receive, length, uploads
        self._seconds, self._loop = seconds, asyncio.get_running_loop()
        self._received = bytearray()
        self._ended, self._uploading = length == 0, False
        self._failure: HTTPException | None = None

    async def receive_piece(self) -> None:
        wanted = len(self._received) + PIECE_BYTES
        try:
            async with asyncio.timeout(self._seconds):
                while not (self._ended or self._failure) and len(self._received) < wanted:
                    self._take(await self._receive())
        except TimeoutError:
            self._failure = RequestTimeout(
                f"The body stalled: each {PIECE_BYTES} bytes must arrive within {self._seconds}"
                " seconds. Nothing was done, so send the request again."
            )

    def read(self, size: int | None = -1) -> bytes:
        """Read from the body. This runs on the request's thread, never on the event loop."""
        size = None if size is None or size < 0 else size
        while not self._ended and (size is None or len(self._received) < size):
            if self._failure:
                raise self._failure
            self._start_uploading()
            asyncio.run_coroutine_threadsafe(self.receive_piece(), self._loop).result()
        data = bytes(memoryview(self._received)[:size])
        del self._received[:size]
        return data

    def readable(self) -> bool:
        return True

    def close(self) -> None:
        if self._uploading:
            self._uploading = False
            self._uploads.release()

    def _take(self, message: dict[str, Any]) -> None:
        if message["type"] == "http.disconnect":
            self._failure = ClientDisconnected()
            return
        self._received += message["body"]
        if self._missing is not None:
            self._missing -= len(message["body"])
        self._ended = self._missing == 0 or not message["more_body"]

    def _start_uploading(self) -> None:
        self._uploading = self._uploading or self._uploads.acquire(blocking=False)
        if not self._uploading:
            raise TooManyRequests("Too many files are being uploaded at once. Wait, and retry.")
