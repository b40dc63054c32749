"""How Granian is set up. The benchmarks' baselines run under the same."""

from collections.abc import Callable

from flask import Flask
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

_THREADS = 8  # a thread mostly waits for Redis to sync, and Redis syncs waiting writes together
_STOP_SECONDS = 3


def run_web_server(load: Callable[[], Flask], host: str, port: int, processes: int) -> None:
    """Each process calls `load` for its own application."""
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
    ).serve(target_loader=load, wrap_loader=False)
