"""An operator's TOML file that holds one list of entries, such as `[[tables]]`."""

import re
import tomllib
from collections import Counter
from typing import Any

from marshmallow import Schema, ValidationError

from service.refusals import InvalidValue
from service.validation import explain

MAX_FILE_BYTES = 1 << 20


class InvalidFile(InvalidValue):
    """A file cannot be read, or one of its entries cannot be taken."""


def read_entries(data: bytes, kind: str, schema: Schema) -> list[dict[str, Any]]:
    """The entries, each with its own `id`. `kind` is what one is called, such as "table"."""
    document, how = _document(data, kind), f"Start each one with [[{kind}s]]."
    entries = document.pop(f"{kind}s", None)
    if document:
        raise InvalidFile(f"{next(iter(document))!r} is outside any {kind}. {how}")
    if not (entries and isinstance(entries, list) and all(type(e) is dict for e in entries)):
        raise InvalidFile(f"The file has no list of {kind}s. {how}")
    loaded = [_load(kind, place, entry, schema) for place, entry in enumerate(entries, 1)]
    for entry_id, count in Counter(entry["id"] for entry in loaded).items():
        if count > 1:
            raise InvalidFile(f"{kind.title()} {entry_id!r}, id: {count} entries have this id.")
    return loaded


def _document(data: bytes, kind: str) -> dict[str, Any]:
    if len(data) > MAX_FILE_BYTES:
        raise InvalidFile(f"A {kind} file may have {MAX_FILE_BYTES:,} bytes at most.")
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidFile(f"Line {line} is not UTF-8. Save the file as UTF-8.") from error
    except ValueError as error:
        raise InvalidFile(f"The file is not valid TOML: {error}{_quote(data, error)}.") from error
    except RecursionError as error:
        raise InvalidFile("The file nests its values too deeply.") from error


def _quote(data: bytes, error: ValueError) -> str:
    """The line at fault, with escapes that give away a no-break space or a curly quote."""
    lines = data.decode("utf-8-sig").split("\n")
    place = re.search(r"\(at line (\d+), column \d+\)$", str(error))
    return f", in {lines[int(place[1]) - 1][:80]!a}" if place else ""


def _load(kind: str, place: int, entry: dict[str, Any], schema: Schema) -> dict[str, Any]:
    try:
        loaded: dict[str, Any] = schema.load(entry)
    except ValidationError as error:
        label = repr(entry["id"]) if isinstance(entry.get("id"), str) else f"number {place}"
        raise InvalidFile(f"{kind.title()} {label}, {explain(error)}") from error
    return loaded
