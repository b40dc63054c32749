"""A Redis URL: redis-py's own forms, and two more for Redis Cluster and Sentinel.

No message here repeats the URL, which may hold a password.
"""

import re
from enum import StrEnum
from typing import Any
from urllib.parse import unquote, urlsplit

import redis
from msgspec import Struct
from redis.connection import parse_url

from schemas.origins import ascii_host
from service.refusals import InvalidValue

Address = tuple[str, int]
Options = dict[str, Any]

_FORMS = (
    "redis://USER:PASSWORD@HOST:PORT, redis+cluster://USER:PASSWORD@HOST:PORT,HOST:PORT or"
    " redis+sentinel://USER:PASSWORD@HOST:PORT,HOST:PORT/NAME, with rediss in place of redis for"
    " TLS. Percent-encode any of / ? # [ ] in a password."
)
_URL = re.compile(
    r"(?P<scheme>rediss?|unix)(?:\+(?P<layout>cluster|sentinel))?://"
    r"(?P<user>[^/?#]*@)?(?P<hosts>[^/?#]*)(?P<path>/[^?#@]*)?(?P<query>\?[^#]*)?",
    re.IGNORECASE,
)


class Layout(StrEnum):
    SINGLE = "single"
    SENTINEL = "sentinel"
    CLUSTER = "cluster"


class RedisUrl(Struct, frozen=True):
    """A parsed URL. `options` are for data servers; `name` and `sentinel_options` for Sentinel."""

    layout: Layout
    addresses: list[Address]
    options: Options
    name: str
    sentinel_options: Options

    @property
    def tls(self) -> bool:
        return self.options.get("connection_class") is redis.SSLConnection


def read_url(url: str) -> RedisUrl:
    try:
        return _read(url.strip())
    except _Malformed as error:
        raise InvalidValue(f"The Redis URL {error}. Write {_FORMS}") from None


def new_link(options: Options) -> Any:
    """A redis-py connection. It connects when first used, and never re-sends by itself."""
    rest = dict(options)
    return rest.pop("connection_class", redis.Connection)(**rest)


class _Malformed(Exception):
    pass


def _read(url: str) -> RedisUrl:
    parts = _URL.fullmatch(url)
    if not parts:
        raise _Malformed("is not in a known form")
    scheme, layout = parts["scheme"].lower(), Layout((parts["layout"] or "single").lower())
    name, path = "", parts["path"] or ""
    if layout is Layout.SENTINEL:
        name, slash, database = path[1:].partition("/")
        path = slash + database
        if not name:
            raise _Malformed("lacks the name under which Sentinel knows the primary")
    if scheme != "unix" and not re.fullmatch(r"/?\d*", path):
        raise _Malformed("has a path that is not a database number")
    options = _options(f"{scheme}://{parts['user'] or ''}{path}{parts['query'] or ''}")
    sentinel = {key: value for key, value in options.items() if key.startswith(("ssl_", "conn"))}
    for key in ("username", "password"):
        sentinel[key] = options.pop(f"sentinel_{key}", None)
    try:
        new_link(options)
    except (TypeError, redis.RedisError) as error:
        raise _Malformed(f"has an option that cannot be used ({error})") from None
    addresses = [] if scheme == "unix" else _addresses(parts["hosts"], layout)
    return RedisUrl(layout, addresses, options, unquote(name), sentinel)


def _options(url: str) -> Options:
    try:
        return dict(parse_url(url))  # type: ignore[no-untyped-call]
    except ValueError:
        raise _Malformed("has a password or an option that cannot be read") from None


def _addresses(hosts: str, layout: Layout) -> list[Address]:
    usual_port = 26379 if layout is Layout.SENTINEL else 6379
    try:
        named = [urlsplit(f"//{host.strip()}") for host in hosts.split(",")]
        addresses = [(ascii_host(u.hostname or "localhost"), u.port or usual_port) for u in named]
        for host, _ in addresses:
            host.encode("idna")  # as a socket will, which refuses an empty or overlong label
    except ValueError:
        raise _Malformed("has a host or a port that cannot be read") from None
    if layout is Layout.SINGLE and len(addresses) > 1:
        raise _Malformed("names several hosts, but neither a cluster nor Sentinel")
    return addresses
