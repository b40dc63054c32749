"""What each of the API's speed tricks saves of a real server's processor time for a move.

A trick of more than a few lines must save 3%. One server process plays many short turns, each
without a random half of the tricks, so that the machine's drift falls on both sides of each alike.

As a program, this is `fortunes-tower` with one more route, which says what to go without.
"""

import asyncio
import os
import random
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import compress
from unittest.mock import patch

import numpy
import psutil
from flask import Flask, request

from ops.cli import main, serve
from ops.client.api import Client
from ops.local.processes import LOOPBACK
from ops.server.thread_pool import ThreadPool
from ops.server.wsgi_bridge import THREADS
from service.api.app import create_app
from service.casino import Casino
from service.play import tokens
from service.store.redis.transport.batcher import Batcher
from tests.bench.bench import Bench
from tests.bench.figures import Figure
from tests.bench.load import CONNECTIONS, ORIGIN, Visitor, Wire, real_hand
from tests.bench.site import BUY_IN, TABLE, new_site

_OPTIONS = ("--processes", "1", "--rate-limit", "100000", "--cors-origin", ORIGIN)
_POOL = "our thread pool"
_CORES = os.sched_getaffinity(0)
_STANDARD_POOL = ThreadPoolExecutor(THREADS)


class _Forgetful(dict):
    def __setitem__(self, key, value):
        pass


def _schedule_threads(cores: set[int], policy: int) -> None:
    for thread in psutil.Process().threads():
        os.sched_setaffinity(thread.id, cores)
        os.sched_setscheduler(thread.id, policy, os.sched_param(0))


@contextmanager
def _on_any_core(_: Casino) -> Iterator[None]:
    _schedule_threads(_CORES, os.SCHED_OTHER)
    yield
    _schedule_threads({min(_CORES)}, os.SCHED_BATCH)


# Each takes the casino, and gives a context within which the trick is off.
_WITHOUT = {
    "remembering tokens": lambda casino: patch.object(
        casino.tokens, "_signed_claims", tokens._check_signature
    ),
    "remembering players": lambda casino: patch.object(casino.players, "_cache", _Forgetful()),
    "batching Redis's commands": lambda _: patch.object(
        Batcher, "send", lambda batcher, commands: batcher._exchange(commands)
    ),
    _POOL: lambda _: patch.object(ThreadPool, "submit", lambda _, job: _STANDARD_POOL.submit(job)),
    "a core for each process": _on_any_core,
}


def measure(bench: Bench) -> Iterator[Figure]:
    """The thread pool is for a crowded server, so it is measured with more connections."""
    others = [name for name in _WITHOUT if name != _POOL]
    yield from _savings(bench, others, CONNECTIONS, bench.size(600, quick=20))
    yield from _savings(bench, [_POOL], 250, bench.size(100, quick=8))


def _savings(bench: Bench, tricks: list[str], connections: int, turns: int) -> Iterator[Figure]:
    off = numpy.array([[random.random() < 0.5 for _ in tricks] for _ in range(turns)])
    with new_site(bench.folder / str(connections), purses=connections) as site:
        serving = (sys.executable, "-m", __name__, "serve", "--data-dir", str(site.folder.path))
        port = site.start_server("api", *serving, *_OPTIONS)
        operator, visitors = site.client(port, "operator"), []
        for name, player in site.players.items():
            token = operator.post(f"/v1/players/{name}/tokens")["token"]
            visitors.append(Visitor(name, token, player.seed.commitment))
        _turn(operator, port, visitors, [])  # to warm the server up
        seconds = [_turn(operator, port, visitors, [*compress(tricks, each)]) for each in off]
    # A trick multiplies the cost, so a line is fitted to the cost's logarithm.
    design, costs = numpy.column_stack([off, numpy.ones(turns)]), numpy.log(seconds)
    *effects, usual = fitted = numpy.linalg.lstsq(design, costs)[0]
    error = 2 * numpy.std(costs - design @ fitted) / turns**0.5
    basis = f"± {100 * error:.1f}, of {numpy.exp(usual) * 1e6:.0f} µs a move"
    for name, effect in zip(tricks, effects, strict=True):
        yield Figure(f"% saved by {name}", 100 * (1 - numpy.exp(-effect)), "at least", 3, basis)


def _turn(operator: Client, port: int, visitors: list[Visitor], off: list[str]) -> float:
    """The server's seconds for each move, while each visitor plays a hand."""

    async def moves_of(visitor: Visitor) -> int:
        wire = Wire(*await asyncio.open_connection(LOOPBACK, port))
        await real_hand(wire, visitor)
        wire.writer.close()
        return len(wire.latencies)

    async def all_moves() -> int:
        return sum(await asyncio.gather(*map(moves_of, visitors)))

    visitors.append(visitors.pop(0))  # so that each has their stack topped up in turn
    path = f"/v1/players/{visitors[0].id}"
    if (short := BUY_IN - operator.get(path)["stack"]) > 0:
        operator.post(f"{path}/buy-ins", table=TABLE, amount=short)
    started = operator.post("/without", names=off)["after"]
    moves = asyncio.run(all_moves())
    return (operator.post("/without", names=[])["before"] - started) / moves


def _with_switches(casino: Casino) -> Flask:
    app, switched_off = create_app(casino), ExitStack()
    _schedule_threads({min(_CORES)}, os.SCHED_BATCH)

    @app.post("/without")
    def without() -> dict[str, float]:
        """Gives the process's time before and after the switch."""
        before = time.process_time()
        switched_off.close()
        for name in request.json["names"]:
            switched_off.enter_context(_WITHOUT[name](casino))
        return {"before": before, "after": time.process_time()}

    return app


if __name__ == "__main__":
    with patch.object(serve, "create_app", _with_switches):
        main()
