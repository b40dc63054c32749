"""A route is declared once, with its roles and schemas, for both dispatch and OpenAPI."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, get_args

from marshmallow import Schema

from schemas.limits import NAME_PATTERN, PLAYER_ID_PATTERN
from schemas.requests import Empty
from service.casino import Casino
from service.domain.markets import Selection
from service.http.auth import ANYONE, Caller, Role

JSON = "application/json"
CSV = "text/csv"
BYTES = "application/octet-stream"
NUMBER_PATTERN = "[0-9]{1,15}"
_PATTERNS = {"id": PLAYER_ID_PATTERN, "n": NUMBER_PATTERN, "shard": NUMBER_PATTERN}
MAX_BODY_BYTES = 16 * 1024
REPLAYED = {"Idempotent-Replayed": "true"}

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


class File(NamedTuple):
    """An answer that is not JSON."""

    content_type: str
    content: bytes


@dataclass(frozen=True, kw_only=True)
class Route:
    """One route. `upload` allows a file of so many bytes, and `also` media types beside JSON.

    The handler takes a Call and the path's variables, and gives a File or its `answer` for JSON.
    """

    method: str
    path: str
    handler: Callable[..., object]
    tag: str
    allow: frozenset[Role]
    answer: Any
    body: type[Schema] = Empty
    query: type[Schema] = Empty
    status: int = 200
    upload: int = 0
    also: tuple[str, ...] = ()
    scoping: Scoping = Scoping.STORE

    @cached_property
    def body_schema(self) -> Schema:
        return self.body()

    @cached_property
    def query_schema(self) -> Schema:
        return self.query()

    @cached_property
    def variables(self) -> dict[str, str]:
        """The path's `{id}`, `{n}` and so on, in order, each with the pattern that it must fit."""
        names = re.findall(r"{(\w+)}", self.path)
        return {name: _PATTERNS.get(name, NAME_PATTERN) for name in names}

    @property
    def is_command(self) -> bool:
        return self.method != "GET" and self.allow is not ANYONE and not self.upload


class Routes(list[Route]):
    """A module's routes. `usual` has the fields of Route that they share, unless one differs."""

    def __init__(self, tag: str, **usual: Any) -> None:
        self._usual = usual | {"tag": tag}

    def add(self, line: str, **declared: Any) -> Callable[[Handler], Handler]:
        """Declare the route `line`, such as "GET /v1/tables". Its handler's type gives `answer`."""
        method, path = line.split()
        if path.startswith("/v1/players/{id}"):
            declared["scoping"] = Scoping.ACCOUNT

        def register(handler: Handler) -> Handler:
            fields: dict[str, Any] = {"answer": _json_answer(handler)} | self._usual | declared
            self.append(Route(method=method, path=path, handler=handler, **fields))
            return handler

        return register


def _json_answer(handler: Callable[..., object]) -> object:
    returned = handler.__annotations__["return"]
    if File in get_args(returned):  # as in `Report | File`
        return get_args(returned)[0]
    return None if returned is File else returned
