"""Joins each page's ES modules into one script, and its style sheets into one.

A page then loads in three requests, and never mixes modules from two versions of the server.
Joining understands the one form of import and of export that the modules use: named imports, and
`export` in front of a declaration. Each module keeps its own scope and its text stays readable.
"""

import posixpath
import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

STATIC = Path(__file__).parent / "static"

_OWN_SHEETS = {
    "table": ("cards", "tower", "table", "table-compact"),
    "replay": ("cards", "tower", "replay"),
    "ops": ("charts", "ops"),
}
_IMPORT = re.compile(r'^import (?P<names>\{[^}]*\}) from "(?P<path>[^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:const|class|(?:async )?function\*?) (\w+))", re.MULTILINE)


@cache
def script_of(page: str) -> str:
    return "\n".join(["const modules = {};\n", *map(_scoped, modules_of(f"js/{page}/main.js"))])


@cache
def style_of(page: str) -> str:
    sheets = ("base", "controls", "records", *_OWN_SHEETS[page])
    return "\n".join(_read(f"css/{name}.css") for name in sheets)


def modules_of(entry: str) -> tuple[str, ...]:
    """A module and all that it needs, each after its own imports."""
    imports: dict[str, list[str]] = {}
    waiting = [entry]
    while waiting:
        if (name := waiting.pop()) not in imports:
            imports[name] = [_target(name, found) for found in _IMPORT.finditer(_read(name))]
            waiting += imports[name]
    return tuple(TopologicalSorter(imports).static_order())


def _read(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def _target(importer: str, found: re.Match[str]) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(importer), found["path"]))


def _scoped(name: str) -> str:
    def lookup(found: re.Match[str]) -> str:
        return f'const {found["names"]} = modules["{_target(name, found)}"];'

    source = _read(name)
    exports = ", ".join(found[2] for found in _EXPORT.finditer(source))
    body = _EXPORT.sub(r"\1", _IMPORT.sub(lookup, source))
    return f'modules["{name}"] = await (async () => {{\n{body}\nreturn {{ {exports} }};\n}})();\n'
