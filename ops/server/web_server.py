"""How Granian is set up. The benchmarks' baselines run under the same."""

import gc
import resource
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from flask import Flask
from granian import Granian
from granian.constants import Interfaces, Loops, RuntimeModes
from granian.http import HTTP1Settings, HTTP2Settings
from granian.log import LogLevels

from ops.server.cores import take_a_core
from ops.server.wsgi_bridge import WsgiBridge

_DESCRIPTORS = 2**15  # for each process
_OWN_DESCRIPTORS = 512  # kept from clients, for Redis, the database, the wallet and files
_PROMISED_CONNECTIONS = 10_000
_BUFFER_BYTES = 64 * 1024  # for each connection, so also the most that its headers may take
_IDLE_SECONDS = 75  # a load balancer reuses a connection for 60, and must be the one to close it
_STOP_SECONDS = 3
_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # above what the requests under way hold


def run_web_server(load: Callable[[], Flask], host: str, port: int, processes: int) -> None:
    """Serve HTTP with Granian. Each process calls `load` for its own application."""
    with TemporaryDirectory(prefix="fortunes-tower-cores-") as claims:
        Granian(
            "fortunes-tower",
            address=host,
            port=port,
            interface=Interfaces.ASGINL,
            workers=processes,
            loop=Loops.uvloop,
            runtime_mode=RuntimeModes.st,
            backlog=4096,
            backpressure=_make_room_for_connections(processes),
            http1_settings=HTTP1Settings(
                header_read_timeout=_IDLE_SECONDS * 1000, max_buffer_size=_BUFFER_BYTES
            ),
            http2_settings=HTTP2Settings(max_headers_size=_BUFFER_BYTES),
            websockets=False,
            log_level=LogLevels.error,
            log_dictconfig={"loggers": {"_granian": {"propagate": True}}},
            respawn_failed_workers=True,
            respawn_interval=0.5,
            workers_kill_timeout=_STOP_SECONDS,
        ).serve(target_loader=partial(_start, load, Path(claims), processes), wrap_loader=False)


def _make_room_for_connections(processes: int) -> int:
    """Raise the limit on open files, usually 1,024, and say how many clients a process can hold."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _DESCRIPTORS if most == resource.RLIM_INFINITY else min(_DESCRIPTORS, most)
    with suppress(ValueError, OSError):  # macOS has a lower ceiling than the one that it reports
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
        allowed = wanted
    connections = max(allowed - _OWN_DESCRIPTORS, allowed // 2)
    if connections * processes < _PROMISED_CONNECTIONS:
        click.echo(
            f"Warning: a process may open only {allowed} files, so clients past the first"
            f" {connections * processes} will wait. Raise `ulimit -Hn` to {_DESCRIPTORS}.",
            err=True,
        )
    return connections


def _start(load: Callable[[], Flask], claims: Path, processes: int) -> WsgiBridge:
    take_a_core(claims, processes)
    application = WsgiBridge(load())
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    return application
