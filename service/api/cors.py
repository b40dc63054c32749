"""Let the pages of the sites named by `--cors-origin` call the API from a browser."""

import re
from collections.abc import Iterable

from flask import Response, request

from schemas.origins import origin_pattern, read_origin

_EXPOSED_HEADERS = "Idempotent-Replayed, Next-Cursor, Retry-After, X-Request-Id"
_PREFLIGHT_SECONDS = "600"


class CrossOrigin:
    """An `after_request` hook. Flask answers a preflight's OPTIONS, and this adds the headers."""

    def __init__(self, origins: Iterable[str]) -> None:
        self._allowed = re.compile("|".join(origin_pattern(read_origin(o)) for o in origins))

    def __call__(self, response: Response) -> Response:
        environ, add = request.environ, response.headers.add
        add("Vary", "Origin")
        if self._allowed.fullmatch(origin := environ.get("HTTP_ORIGIN", "")):
            add("Access-Control-Allow-Origin", origin)
            add("Access-Control-Expose-Headers", _EXPOSED_HEADERS)
            if environ["REQUEST_METHOD"] == "OPTIONS":
                asked = environ.get("HTTP_ACCESS_CONTROL_REQUEST_HEADERS", "")
                add("Access-Control-Allow-Headers", asked)
                add("Access-Control-Allow-Methods", response.headers.get("Allow", "GET, POST"))
                add("Access-Control-Max-Age", _PREFLIGHT_SECONDS)
        return response
