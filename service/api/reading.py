"""Read a request's body, query and idempotency key within their limits, or refuse."""

import re
from typing import Any

import msgspec
from flask import Request
from marshmallow import Schema, fields
from werkzeug import exceptions
from werkzeug.wsgi import get_content_length

from service.http.routing import JSON, MAX_BODY_BYTES
from service.refusals import (
    InvalidValue,
    RateLimited,
    RequestTimeout,
    TooLarge,
    Unreadable,
    UnsupportedMediaType,
)
from service.validation import validated

_IDEMPOTENCY_KEY = re.compile(r'[ -~]{1,255}|"[ -~]{1,255}"')  # the IETF's draft quotes a key
_TOO_DEEP = "The body is nested too deeply. No request needs over 2 levels."
_CUT_SHORT = "The body ended before all of it had arrived. Nothing was done, so send it again."


def read_bytes(request: Request, limit: int) -> bytes:
    """The whole body. One that was cut short is refused, even if what arrived would parse."""
    declared = get_content_length(request.environ) or 0
    if not declared:  # one byte more tells a chunked body that is too long from one that just fits
        request.max_content_length = limit + 1
    try:
        if declared > limit or len(body := request.get_data()) > limit:
            raise TooLarge(f"The body may be at most {limit} bytes.")
    except exceptions.ClientDisconnected:
        raise Unreadable(_CUT_SHORT) from None
    except exceptions.RequestTimeout as stalled:
        raise RequestTimeout(stalled.description) from None
    except exceptions.TooManyRequests as crowded:
        raise RateLimited(crowded.description) from None
    if len(body) < declared:
        raise Unreadable(_CUT_SHORT)
    return body


def read_json(request: Request, schema: Schema) -> dict[str, Any]:
    """The JSON body, validated by `schema`. No body at all counts as `{}`."""
    body = read_bytes(request, MAX_BODY_BYTES)
    if body and request.environ.get("CONTENT_TYPE") != JSON and request.mimetype != JSON:
        raise UnsupportedMediaType(f"Send the body with `Content-Type: {JSON}`.")
    try:
        data = msgspec.json.decode(body or b"{}")
    except RecursionError:
        raise Unreadable(_TOO_DEEP) from None
    except ValueError as error:
        raise Unreadable(f"The body is not JSON in UTF-8: {error}.") from None
    if not isinstance(data, dict):
        raise InvalidValue("The body must be a JSON object.")
    return validated(schema, data)


def read_query(request: Request, schema: Schema) -> dict[str, Any]:
    if not (schema.fields or request.query_string):
        return {}
    data: dict[str, object] = {}
    for name, values in request.args.lists():
        if isinstance(schema.fields.get(name), fields.List):
            data[name] = values
        elif len(values) > 1:
            raise InvalidValue(f"Give the parameter {name[:64]!r} once only.")
        else:
            data[name] = values[0]
    loaded_from = {field.data_key or name for name, field in schema.fields.items()}
    if unknown := data.keys() - loaded_from:
        known = ", ".join(sorted(loaded_from)) or "none"
        raise InvalidValue(f"Unknown parameter {min(unknown)[:64]!r}. This route takes: {known}.")
    return validated(schema, data)


def read_key(request: Request) -> str | None:
    key: str | None = request.environ.get("HTTP_IDEMPOTENCY_KEY")
    if key is not None and not _IDEMPOTENCY_KEY.fullmatch(key):
        raise InvalidValue("An Idempotency-Key is 1 to 255 printable ASCII characters.")
    return key
