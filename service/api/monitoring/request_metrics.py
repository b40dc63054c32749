"""Prometheus counts of this server's requests.

`serve` has its processes count into files in one folder, so a scrape of any of them sees all.
"""

from functools import cache
from typing import NamedTuple

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from service.api.monitoring.metric_files import share_counts
from service.http.auth import ANYONE
from service.http.routing import Route

PREFIX = "fortunes_tower"
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class _Series(NamedTuple):
    seconds: Histogram
    counts: list[Counter]


class RequestMetrics:
    def __init__(self) -> None:
        self._shared = share_counts()
        self._registry = CollectorRegistry()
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
        self._series: dict[tuple[object, int, str | None], _Series] = {}

    def observe(self, route: Route, status: int, code: str | None, seconds: float) -> None:
        key = (route.handler, status, code)
        series = self._series.get(key) or self._series.setdefault(
            key, self._labelled(route, status, code)
        )
        series.seconds.observe(seconds)
        for counter in series.counts:
            counter.inc()

    def exposition(self) -> bytes:
        if self._shared:
            return generate_latest(MultiProcessCollector(None))  # type: ignore[no-untyped-call]
        return generate_latest(self._registry)

    def _labelled(self, route: Route, status: int, code: str | None) -> _Series:
        name = route.handler.__name__
        counts = [self._requests.labels(name, status)]
        if code:
            counts.append(self._refusals.labels(code))
        elif route.method == "POST" and route.allow is not ANYONE and not route.upload:
            counts.append(self._commands.labels(name))
        return _Series(self._seconds.labels(name), counts)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"{PREFIX}_{name}", meaning, labels, registry=self._registry)


@cache
def request_metrics() -> RequestMetrics:
    """The request metrics, made once in each process, since each has its own files of counts."""
    return RequestMetrics()
