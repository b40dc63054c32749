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

    To switch it off, Redis gets `settings`, the lines of the Lua `script` that hold any of
    `cut` are deleted, and the product gets `options`.
    """

    faults: tuple[str, ...]
    layout: str = "single"
    settings: tuple[str, ...] = ()
    script: str = ""
    cut: tuple[str, ...] = ()
    options: dict[str, object] = {}


_UNSAFE: dict[str, object] = {"allow_unsafe_store": True}
SAFEGUARDS = {
    "command-ids": Safeguard(("drop-replies",), script="append", cut=("'SET', command",)),
    "head-check": Safeguard(("drop-replies",), script="append", cut=("'stale'", "~= old_seq")),
    "append-only-file": Safeguard(
        ("kill-redis",), settings=("appendonly no", "save 1 1"), options=_UNSAFE
    ),
    "torn-file-check": Safeguard(("tear-file",), settings=("aof-load-truncated yes",)),
    "no-eviction": Safeguard(
        ("fill-memory",), settings=("maxmemory-policy allkeys-random",), options=_UNSAFE
    ),
    "replicas": Safeguard(("fail-over",), "sentinel", options=_UNSAFE | {"replicas": 0}),
}


def copy_code(folder: Path, without: Safeguard) -> Path:
    """The product's packages, as they are now and less the safeguard."""
    for package in _PACKAGES:
        shutil.copytree(_ROOT / package, folder / package)
    script = folder / "service" / "adapters" / "redis" / "lua" / f"{without.script}.lua"
    for mark in without.cut:
        lines = script.read_text().splitlines(keepends=True)
        kept = [line for line in lines if mark not in line]
        if len(kept) != len(lines) - 1:
            raise CouldNotRun(f"{script.name} does not have exactly one line with {mark}.")
        script.write_text("".join(kept))
    return folder
