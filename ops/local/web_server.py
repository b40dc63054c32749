"""How Granian is set up. The benchmarks' baselines run under the same."""

import gc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Flask
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from ops.local.cores import take_a_core

_THREADS = 16  # a thread mostly waits for Redis to sync, and Redis syncs waiting writes together
_STOP_SECONDS = 3
_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # above what the requests under way hold


def run_web_server(load: Callable[[], Flask], host: str, port: int, processes: int) -> None:
    """Each process calls `load` for its own application."""
    with TemporaryDirectory(prefix="fortunes-tower-cores-") as claims:
        Granian(
            "fortunes-tower",
            address=host,
            port=port,
            interface=Interfaces.WSGI,
            workers=processes,
            blocking_threads=_THREADS,
            websockets=False,
            log_level=LogLevels.error,
            log_dictconfig={"loggers": {"_granian": {"propagate": True}}},
            respawn_failed_workers=True,
            respawn_interval=0.5,
            workers_kill_timeout=_STOP_SECONDS,
        ).serve(target_loader=partial(_start, load, Path(claims), processes), wrap_loader=False)


def _start(load: Callable[[], Flask], claims: Path, processes: int) -> Flask:
    take_a_core(claims, processes)
    application = load()
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    return application
