"""Health and metrics."""

from typing import Literal, TypedDict

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from service.api.monitoring.readiness import check_ready
from service.api.monitoring.request_metrics import request_metrics
from service.api.monitoring.store_metrics import StoreMetrics
from service.http.auth import ANYONE, OVERSEERS
from service.http.routing import Call, File, Routes, Scoping

routes = Routes("Monitoring")


class Health(TypedDict):
    status: Literal["ok"]


@routes.add("GET /healthz", allow=ANYONE)
def get_health(call: Call) -> Health:
    """Whether this process answers."""
    return {"status": "ok"}


@routes.add("GET /readyz", allow=ANYONE)
def get_readiness(call: Call) -> Health:
    """Whether this process can serve commands: the store answers, and their clocks agree."""
    casino = call.casino
    casino.vault.signer(casino.house.refresh().latest)
    check_ready(casino.log, casino.clock_guard)
    return {"status": "ok"}


@routes.add("GET /metrics", scoping=Scoping.BRAND, allow=OVERSEERS, also=("text/plain",))
def get_metrics(call: Call) -> File:
    """Metrics for Prometheus. A brand's key gets those of its own books alone."""
    requests = b"" if call.caller.brand else request_metrics().exposition()
    text = requests + generate_latest(StoreMetrics(call.casino, call.selection))
    return File(CONTENT_TYPE_PLAIN_0_0_4, text)
