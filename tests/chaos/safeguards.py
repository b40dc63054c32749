"""Safeguards that a run can switch off, to show that the harness notices.

The product has no switch for those in its code, so the run's own copy of the code is edited.
"""

import shutil
from pathlib import Path

from msgspec import Struct

from ops.errors import CouldNotRun

_ROOT = Path(__file__).parents[2]
_PACKAGES = ("ops", "workers", "service", "schemas")


class Safeguard(Struct, frozen=True):
    """`faults` are those that it guards against.

    To switch it off, Redis gets `settings`, the product gets `options`, and in its `file`
    under service/ each text of `edits` is replaced.
    """

    faults: tuple[str, ...]
    layout: str = "single"
    settings: tuple[str, ...] = ()
    file: str = ""
    edits: dict[str, str] = {}
    options: dict[str, object] = {}


_APPEND, _TRIM = "store/redis/lua/append.lua", "recovery/trim.py"
_UNCHECKED = {"if not self._is_safely_archived(": "if False and self._is_safely_archived("}
_UNSAFE: dict[str, object] = {"allow_unsafe_store": True}
SAFEGUARDS = {
    "command-ids": Safeguard(
        ("drop-replies",),
        file=_APPEND,
        edits={"redis.call('SET', command": "-- redis.call('SET', command"},
    ),
    "head-check": Safeguard(
        ("drop-replies",),
        file=_APPEND,
        edits={"~= old_head then": "== nil then", "~= old_seq then": "== nil then"},
    ),
    "append-only-file": Safeguard(
        ("kill-redis",), settings=("appendonly no", "save 1 1"), options=_UNSAFE
    ),
    "torn-file-check": Safeguard(
        ("tear-file",), settings=("aof-load-truncated yes",), options=_UNSAFE
    ),
    "no-eviction": Safeguard(
        ("fill-memory",), settings=("maxmemory-policy allkeys-random",), options=_UNSAFE
    ),
    "trim-read-back": Safeguard(("damage-database",), file=_TRIM, edits=_UNCHECKED),
    "trim-after-archive": Safeguard(
        ("database-full",),
        file=_TRIM,
        edits={
            "min(each.size - keep, size)": "each.size - keep",
            "self._runner.passed(ends)": "ends",
            "archive.lines_between(self._database, shard,": "self._log.streams.between(shard,",
            **_UNCHECKED,
        },
    ),
    "replicas": Safeguard(("fail-over",), "sentinel", options=_UNSAFE | {"replicas": 0}),
}


def copy_code(folder: Path, without: Safeguard) -> Path:
    """The product's packages, as they are now and less the safeguard."""
    for package in _PACKAGES:
        shutil.copytree(_ROOT / package, folder / package)
    if without.file:
        (folder / "service" / without.file).write_text(edited(without))
    return folder


def edited(without: Safeguard) -> str:
    """The text of the safeguard's file, less the safeguard."""
    text = (_ROOT / "service" / without.file).read_text()
    for old, new in without.edits.items():
        if text.count(old) != 1:
            raise CouldNotRun(f"{without.file} does not have `{old}` exactly once.")
        text = text.replace(old, new)
    return text
