"""The OpenAPI 3.1 description, generated from the routes and their schemas."""

import inspect
from collections.abc import Iterable
from http import HTTPStatus
from itertools import starmap
from typing import Any, NotRequired, TypedDict

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin

from service.api.openapi.components import Components
from service.api.openapi.wallet_calls import describe_wallet_calls
from service.clock import Instant
from service.http.auth import ANYONE
from service.http.errors import PROBLEM, STATUSES
from service.http.routing import BYTES, CSV, JSON, NUMBER_PATTERN, Route
from service.statements.reading.header import Preview
from service.views.players import PlayerView

_TEXT = {"schema": {"type": "string"}}
_FILE = {"schema": {"type": "string", "format": "binary"}}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Makes a retry safe: the same key and request give the first result again.",
    "schema": {"type": "string", "minLength": 1, "maxLength": 255},
}


class FailedBet(TypedDict):
    hand: int
    debit: str
    wallet_code: str | None
    wallet_message: NotRequired[str]
    server_seed: str | None


class UnknownWord(TypedDict):
    field: str
    word: str


class Problem(TypedDict):
    """A refusal, with whatever its `context` may hold."""

    title: str
    status: int
    code: str
    detail: str
    player: NotRequired[PlayerView]
    retry_after: NotRequired[float]
    playing_since: NotRequired[Instant]
    failed_bet: NotRequired[FailedBet]
    preview: NotRequired[Preview]
    unknown_word: NotRequired[UnknownWord]


def describe(routes: Iterable[Route]) -> dict[str, Any]:
    spec = APISpec("Fortune's Tower", "1", "3.1.0", plugins=[MarshmallowPlugin()])
    spec.components.security_scheme("bearer", {"type": "http", "scheme": "bearer"})
    components = Components(spec)
    problem = {PROBLEM: {"schema": components.schema(Problem)}}
    spec.components.response("Problem", {"description": "A refusal.", "content": problem})
    for route in routes:
        spec.path(route.path, operations={route.method.lower(): _operation(route, components)})
    webhooks = describe_wallet_calls(components)
    return spec.to_dict() | {"webhooks": webhooks}


def _operation(route: Route, components: Components) -> dict[str, Any]:
    summary, _, more = inspect.cleandoc(route.handler.__doc__ or "").partition("\n\n")
    roles = "anyone" if route.allow is ANYONE else ", ".join(sorted(route.allow))
    scoping = "" if route.allow is ANYONE else f" {route.scoping.value}"
    # JSON comes first, since a generated client reads the first media type that it knows.
    content = {JSON: {"schema": components.schema(route.answer)}} if route.answer else {}
    also = (CSV,) if "format" in route.query_schema.fields else route.also
    content |= {media: _FILE if media == BYTES else _TEXT for media in also}
    return {
        "operationId": route.handler.__name__,
        "tags": [route.tag],
        "summary": summary,
        "description": f"{more}\n\nFor: {roles}.{scoping}".strip(),
        "security": [] if route.allow is ANYONE else [{"bearer": []}],
        "parameters": _parameters(route),
        **_request_body(route),
        "responses": {
            route.status: {"description": HTTPStatus(route.status).phrase, "content": content},
            **dict.fromkeys(STATUSES.values(), "Problem"),
        },
    }


def _parameters(route: Route) -> list[dict[str, Any]]:
    return [
        *starmap(_path_parameter, route.variables.items()),
        {"in": "query", "schema": route.query},
        *([_IDEMPOTENCY_KEY] if route.is_command else []),
    ]


def _path_parameter(name: str, pattern: str) -> dict[str, Any]:
    number, text = {"type": "integer", "minimum": 0}, {"type": "string", "pattern": f"^{pattern}$"}
    schema = number if pattern == NUMBER_PATTERN else text
    return {"name": name, "in": "path", "schema": schema, "required": True}


def _request_body(route: Route) -> dict[str, Any]:
    if route.upload:
        about = "The file's bytes. Any Content-Type is taken, such as text/csv."
        return {"requestBody": {"required": True, "description": about, "content": {BYTES: _FILE}}}
    members = route.body_schema.fields.values()
    if not members:
        return {}
    required = any(member.required for member in members)
    return {"requestBody": {"required": required, "content": {JSON: {"schema": route.body}}}}
