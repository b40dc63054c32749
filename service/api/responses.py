"""JSON answers."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

import msgspec
from flask import Response


class JsonResponse(Response):
    """Hands the server a plain list, which Granian sends in one piece, not through a channel."""

    def __init__(self, value: object, status: int, content_type: str) -> None:
        self._body = msgspec.json.encode(value)
        super().__init__(self._body, status, content_type=content_type)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        start_response(self.status, self.headers.to_wsgi_list())
        return [] if environ["REQUEST_METHOD"] == "HEAD" else [self._body]
