"""Load a user's values through a schema, or refuse with what is wrong with each."""

from collections.abc import Iterator
from typing import Any

from marshmallow import Schema, ValidationError

from service.refusals import InvalidValue

_LONGEST_COMPLAINT = 1000


def validated(schema: Schema, data: dict[str, Any]) -> dict[str, Any]:
    try:
        loaded: dict[str, Any] = schema.load(data)
    except ValidationError as error:
        raise InvalidValue(explain(error)) from None
    return loaded


def explain(error: ValidationError) -> str:
    return " ".join(_complaints(error.messages))[:_LONGEST_COMPLAINT]


def _complaints(messages: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    if isinstance(messages, dict):
        for name, inner in messages.items():
            yield from _complaints(inner, path if name == "_schema" else (*path, str(name)))
    else:
        yield ": ".join(filter(None, [".".join(path), " ".join(messages)]))
