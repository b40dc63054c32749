"""A route is declared once, with its roles and schemas, for both dispatch and OpenAPI."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, TypeVar

from marshmallow import Schema

from schemas.requests import Empty
from service.casino import Casino
from service.domain.markets import Selection
from service.http.auth import Caller, Role

JSON = "application/json"
BYTES = "application/octet-stream"
NUMBERED = {"n", "shard"}  # path variables that are numbers; any other is a name
MAX_BODY_BYTES = 16 * 1024

Handler = TypeVar("Handler", bound=Callable[..., object])


class Scoping(Enum):
    """How a route is confined to the brand of a staff key. `scoping.confine` applies it."""

    STORE = "It is about the whole store, so a brand's key is refused."
    MAIN = "It is about purses, so the key of any brand but `main` is refused."
    ACCOUNT = "To a brand's key, another brand's account does not exist."
    BRAND = "A brand's key sees and acts on its own brand alone."


@dataclass(slots=True)
class Call:
    """A request that has passed its checks. A handler may add `headers` to the answer.

    `selection` is the brand and currency that the request asks for, and that its key may see.
    """

    casino: Casino
    caller: Caller
    body: dict[str, Any]
    query: dict[str, Any]
    upload: bytes
    key: str | None
    selection: Selection = field(default_factory=Selection)
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Route:
    """`upload` lets the body be a file of that many bytes. `also` lists media types beside JSON.

    The handler takes a Call and the path's variables, and gives a Response or a value for JSON.
    """

    method: str
    path: str
    handler: Callable[..., object]
    tag: str
    allow: frozenset[Role]
    answer: type[Schema] | None
    body: type[Schema] = Empty
    query: type[Schema] = Empty
    status: int = 200
    upload: int = 0
    also: tuple[str, ...] = ()
    scoping: Scoping = Scoping.STORE

    @cached_property
    def body_fields(self) -> set[str]:
        return set(self.body().fields)

    @cached_property
    def variables(self) -> list[str]:
        """The path's `{id}`, `{n}` and so on, in order."""
        return re.findall(r"{(\w+)}", self.path)


class Routes(list[Route]):
    def __init__(self, tag: str) -> None:
        self.tag = tag

    def add(self, line: str, **declared: Any) -> Callable[[Handler], Handler]:
        """Declare the route `line`, such as "GET /v1/tables", with the fields of Route."""
        method, path = line.split()
        if path.startswith("/v1/players/{id}"):
            declared["scoping"] = Scoping.ACCOUNT

        def register(handler: Handler) -> Handler:
            self.append(Route(method=method, path=path, handler=handler, tag=self.tag, **declared))
            return handler

        return register


def page(items: list[Any], following: object | None) -> dict[str, object]:
    return {"items": items, "next": None if following is None else str(following)}
