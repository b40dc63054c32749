"""The one place where a refusal becomes an HTTP status and an RFC 9457 problem."""

from collections.abc import Mapping
from http import HTTPStatus
from math import ceil

import msgspec
from flask import Response
from werkzeug.exceptions import HTTPException

from service import refusals
from service.http.routing import REPLAYED

PROBLEM = "application/problem+json"
STATUSES: dict[type, int] = {
    refusals.Unreadable: 400,
    refusals.Unauthorized: 401,
    refusals.Forbidden: 403,
    refusals.NotFound: 404,
    refusals.RequestTimeout: 408,
    refusals.Conflict: 409,
    refusals.TooLarge: 413,
    refusals.UnsupportedMediaType: 415,
    refusals.InvalidValue: 422,
    refusals.RateLimited: 429,
    refusals.Unavailable: 503,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}


def status_of(refusal: type[refusals.Refusal]) -> int:
    return next(STATUSES[family] for family in refusal.__mro__ if family in STATUSES)


def refuse(refusal: refusals.Refusal, detail: str) -> Response:
    response = _problem(status_of(type(refusal)), refusal.code, detail, refusal.context)
    if refusal.replayed:
        response.headers.update(REPLAYED)
    if isinstance(seconds := refusal.context.get("retry_after"), float):
        response.retry_after = ceil(seconds)
    return response


def refuse_http(error: HTTPException) -> Response:
    """The answer to a request that Flask refuses before any route is reached, or that crashed."""
    status = HTTPStatus(error.code or 500)
    response = _problem(status, status.name.lower(), f"{error.description} See /docs.", {})
    response.headers.extend(header for header in error.get_headers() if header[0] == "Allow")
    return response


def _problem(status: int, code: str, detail: str, context: Mapping[str, object]) -> Response:
    body = {"title": HTTPStatus(status).phrase, "status": status, "code": code, "detail": detail}
    return Response(msgspec.json.encode({**body, **context}), status, _HEADERS.get(status), PROBLEM)
