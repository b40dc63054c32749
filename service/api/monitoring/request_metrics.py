"""Prometheus counts of this server's requests.

`serve` has its processes count into files in one folder, so a scrape of any of them sees all.
"""

import os
from functools import cache
from pathlib import Path

import structlog
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, values
from prometheus_client.multiprocess import MultiProcessCollector

from service.http.routing import Route
from service.store.files.durable import write_durably

PREFIX = "fortunes_tower"
FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_FILE_BYTES = 2**20  # several times what every route, status and refusal takes
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class RequestMetrics:
    def __init__(self) -> None:
        self._shared = FOLDER_VARIABLE in os.environ and _reserve(Path(os.environ[FOLDER_VARIABLE]))
        # The library chose between files and memory when it was imported, before `serve` had run.
        in_files = values.MultiProcessValue()  # type: ignore[no-untyped-call]
        values.ValueClass = in_files if self._shared else values.MutexValue
        self._registry = CollectorRegistry()
        self._labels = cache(lambda metric, *labels: metric.labels(*labels))  # saves 1.5% of a move
        self._requests = self._counter("requests", "Requests answered.", "route", "status")
        self._commands = self._counter("commands", "Commands that succeeded.", "command")
        self._refusals = self._counter("refusals", "Requests refused.", "code")
        self._seconds = Histogram(
            f"{PREFIX}_request_seconds",
            "Time to answer.",
            ["route"],
            buckets=_SECONDS,
            registry=self._registry,
        )

    def observe(self, route: Route, status: int, code: str | None, seconds: float) -> None:
        name = route.handler.__name__
        self._labels(self._seconds, name).observe(seconds)
        self._labels(self._requests, name, status).inc()
        if code:
            self._labels(self._refusals, code).inc()
        elif route.is_command:
            self._labels(self._commands, name).inc()

    def exposition(self) -> bytes:
        if self._shared:
            return generate_latest(MultiProcessCollector(None))  # type: ignore[no-untyped-call]
        return generate_latest(self._registry)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"{PREFIX}_{name}", meaning, labels, registry=self._registry)


@cache
def request_metrics() -> RequestMetrics:
    """The request metrics, made once in each process, since each has its own files of counts."""
    return RequestMetrics()


def _reserve(folder: Path) -> bool:
    """Write out this process's files in full, as zeros, and say whether there was room.

    The library would make them sparse, and map them into memory. On a full disk, the first count to
    touch a new page would then kill the process with SIGBUS.
    """
    try:
        for kind in ("counter", "histogram"):
            if not (file := folder / f"{kind}_{os.getpid()}.db").exists():
                write_durably(file, bytes(_FILE_BYTES))
    except OSError as error:
        structlog.get_logger().error("request metrics are not shared", detail=str(error))
        return False
    return True
