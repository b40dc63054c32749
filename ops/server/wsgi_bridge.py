"""Run a Flask application under an ASGI server, with a thread only while Flask is at work.

Granian's own WSGI mode gives a request its thread as soon as the headers arrive, and has no
deadline for the body, so a few dozen clients that stall can stop a server. Here the event loop does
all the waiting for clients. Every request goes to Flask, which makes every answer.
"""

import asyncio
import sys
import threading
from collections.abc import Awaitable, Callable
from contextlib import closing
from functools import lru_cache, partial
from typing import Any, cast
from urllib.parse import unquote
from wsgiref.types import WSGIEnvironment

from flask import Flask

from ops.server.request_body import PIECE_SECONDS, Receive, RequestBody
from ops.server.thread_pool import ThreadPool

UPLOADS = 8  # files in memory at once
THREADS = 328  # 256 may wait for wallets and 8 for a file, which leaves 64 for all else

Message = dict[str, Any]
Send = Callable[[Message], Awaitable[None]]
Answer = tuple[Message, bytes]  # the status and headers, and the content

_EVERY_ENVIRON = {
    "SCRIPT_NAME": "",
    "wsgi.errors": sys.stderr,
    "wsgi.input_terminated": True,
    "wsgi.multiprocess": True,
    "wsgi.multithread": True,
    "wsgi.run_once": False,
    "wsgi.version": (1, 0),
}


class WsgiBridge:
    """The ASGI application. An answer is sent in one piece: no route streams.

    A request that declares more bytes than the setting LONGEST_BODY goes to Flask unread.
    """

    def __init__(self, app: Flask, piece_seconds: float = PIECE_SECONDS) -> None:
        self._app, self._threads, self._seconds = app, ThreadPool(THREADS), piece_seconds
        self._uploads = threading.Semaphore(UPLOADS)
        self._longest_body = app.config.get("LONGEST_BODY", sys.maxsize)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        environ = _environ(scope)
        length = _body_length(environ)
        body = environ["wsgi.input"] = RequestBody(receive, length, self._uploads, self._seconds)
        if length is None or 0 < length <= self._longest_body:
            await body.receive_piece()
        made: asyncio.Future[Answer | BaseException] = asyncio.get_running_loop().create_future()
        self._threads.submit(partial(self._make, made, environ))
        if isinstance(answer := await made, BaseException):
            raise answer
        start, content = answer
        await send(start)
        await send({"type": "http.response.body", "body": content})

    def _make(self, made: asyncio.Future[Any], environ: WSGIEnvironment) -> None:
        """Run Flask on this thread, and hand its answer or its crash to the event loop."""
        try:
            outcome: Answer | BaseException = _answer(self._app, environ)
        except BaseException as crash:  # noqa: BLE001 - raised again on the event loop
            outcome = crash
        made.get_loop().call_soon_threadsafe(_hand_over, made, outcome)


def _hand_over(made: asyncio.Future[Any], outcome: Answer | BaseException) -> None:
    if not made.cancelled():
        made.set_result(outcome)


def _answer(app: Flask, environ: WSGIEnvironment) -> Answer:
    start: Message = {"type": "http.response.start"}
    parts: list[bytes] = []

    def start_response(status: str, headers: list[tuple[str, str]], _: object = None) -> Any:
        encoded = [(name.encode(), value.encode("latin-1")) for name, value in headers]
        start.update(status=int(status[:3]), headers=encoded)
        return parts.append

    with environ["wsgi.input"], closing(cast(Any, app(environ, start_response))) as content:
        parts.extend(content)
    return start, b"".join(parts)


def _environ(scope: Message) -> WSGIEnvironment:
    environ: WSGIEnvironment = {
        **_EVERY_ENVIRON,
        "REQUEST_METHOD": scope["method"],
        "PATH_INFO": unquote(scope["raw_path"].decode("latin-1"), "latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "REMOTE_ADDR": scope["client"][0],
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "wsgi.url_scheme": scope["scheme"],
    }
    for header, value in scope["headers"]:
        if name := _variable_for(header):
            text = value.decode("latin-1")
            environ[name] = f"{environ[name]},{text}" if name in environ else text
    return environ


@lru_cache(128)
def _variable_for(header: bytes) -> str | None:
    """The header's WSGI name, or None if it has an underscore and so could pass for the proxy's."""
    if b"_" in header:
        return None
    name = header.decode("latin-1").upper().replace("-", "_")
    return name if name in ("CONTENT_LENGTH", "CONTENT_TYPE") else f"HTTP_{name}"


def _body_length(environ: WSGIEnvironment) -> int | None:
    """The body's length, or None if only its end will tell."""
    if "HTTP_TRANSFER_ENCODING" in environ:
        return None
    if (declared := environ.get("CONTENT_LENGTH", "")).isdecimal():
        return int(declared)
    return None if declared or environ["SERVER_PROTOCOL"] == "HTTP/2" else 0
