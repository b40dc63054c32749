"""Flask, without work that it would repeat for every request. Only public methods are overridden.

That repeated work costs more than deciding a command does. Hooks, signals and extensions see no
change.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

import msgspec
from flask import Flask, Request, Response
from werkzeug.routing import MapAdapter
from werkzeug.wsgi import ClosingIterator

from service.api.routing import JSON


class LeanFlask(Flask):
    def __init__(self, import_name: str) -> None:
        super().__init__(import_name, static_folder=None)
        self._as_sync = lru_cache(256)(super().ensure_sync)

    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        """Inspect each view and hook once, not at each call."""
        return self._as_sync(func)

    def create_url_adapter(self, request: Request | None) -> MapAdapter | None:
        """Route by what the request has parsed already. No route depends on the host."""
        if request is None or self.config["TRUSTED_HOSTS"] or self.config["SERVER_NAME"]:
            return super().create_url_adapter(request)
        return MapAdapter(
            self.url_map,
            server_name=request.host,
            script_name=request.root_path,
            subdomain="",
            url_scheme=request.scheme,
            path_info=request.path,
            default_method=request.method,
            query_args=request.environ.get("QUERY_STRING"),
        )


class JsonResponse(Response):
    def __init__(self, value: object, status: int) -> None:
        super().__init__(msgspec.json.encode(value), status, content_type=JSON)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        """Werkzeug copies the headers to correct them, which a command's success never needs."""
        if environ["REQUEST_METHOD"] != "POST" or self.status_code not in (200, 201):
            return super().__call__(environ, start_response)
        start_response(self.status, self.headers.to_wsgi_list())
        return ClosingIterator(self.iter_encoded(), self.close)
