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
        raise InvalidValue(" ".join(_complaints(error.messages))[:_LONGEST_COMPLAINT]) from None
    return loaded


def _complaints(messages: Any, where: str = "") -> Iterator[str]:
    if isinstance(messages, dict):
        for name, inner in messages.items():
            yield from _complaints(inner, where if name == "_schema" else f"{where}{name}: ")
    else:
        yield where + " ".join(messages)
