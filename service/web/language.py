"""The pages' languages. Each is one file in `languages/`, named by its BCP 47 tag."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent / "languages"
TAGS = sorted(path.stem for path in FOLDER.glob("*.toml"))
ENGLISH = "en"


@dataclass(frozen=True)
class Language:
    tag: str
    texts: Mapping[str, str]
    """By dotted key, such as `seat.won`."""


def language_for(wanted: Iterable[str]) -> Language:
    """The first `wanted` language that we have, in its own region or another; or else English."""
    for asked in map(str.lower, wanted):
        same = [tag for tag in TAGS if tag.lower() == asked]
        related = [tag for tag in TAGS if tag.partition("-")[0] == asked.partition("-")[0]]
        if found := same + related:
            return _load(found[0])
    return _load(ENGLISH)


@cache
def _load(tag: str) -> Language:
    catalogue = tomllib.loads((FOLDER / f"{tag}.toml").read_text(encoding="utf-8"))
    return Language(tag, dict(_flattened(catalogue)))


def _flattened(section: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in section.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
