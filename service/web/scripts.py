"""The pages' ES modules: what each one needs, and how to join them into one script.

Joining understands the one form of import and of export that the modules use: named imports, and
`export` in front of a declaration. Each module keeps its own scope and its text stays readable.
"""

import posixpath
import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

STATIC = Path(__file__).parent / "static"

_IMPORT = re.compile(r'^import (?P<names>\{[^}]*\}) from "(?P<path>[^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:const|class|(?:async )?function\*?) (\w+))", re.MULTILINE)


def read_static(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


@cache
def modules_of(entry: str) -> tuple[str, ...]:
    """A module and all that it needs, each after its own imports."""
    imports: dict[str, list[str]] = {}
    waiting = [entry]
    while waiting:
        if (name := waiting.pop()) not in imports:
            imports[name] = [_target(name, found) for found in _IMPORT.finditer(read_static(name))]
            waiting += imports[name]
    return tuple(TopologicalSorter(imports).static_order())


def joined(entry: str) -> str:
    return "\n".join(["const modules = {};\n", *map(_scoped, modules_of(entry))])


def _target(importer: str, found: re.Match[str]) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(importer), found["path"]))


def _scoped(name: str) -> str:
    def lookup(found: re.Match[str]) -> str:
        return f'const {found["names"]} = modules["{_target(name, found)}"];'

    source = read_static(name)
    exports = ", ".join(found[2] for found in _EXPORT.finditer(source))
    body = _EXPORT.sub(r"\1", _IMPORT.sub(lookup, source))
    return f'modules["{name}"] = (() => {{\n{body}\nreturn {{ {exports} }};\n}})();\n'
