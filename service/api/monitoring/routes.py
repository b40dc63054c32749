"""Health and metrics."""

from flask import Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from schemas import answers
from service.api.monitoring.readiness import check_ready
from service.api.monitoring.request_metrics import request_metrics
from service.api.monitoring.store_metrics import StoreMetrics
from service.http.auth import ANYONE, OVERSEERS
from service.http.routing import Call, Routes, Scoping

routes = Routes("Monitoring")


@routes.add("GET /healthz", allow=ANYONE, answer=answers.Health)
def get_health(call: Call) -> dict[str, str]:
    """Whether this process answers."""
    return {"status": "ok"}


@routes.add("GET /readyz", allow=ANYONE, answer=answers.Health)
def get_readiness(call: Call) -> dict[str, str]:
    """Whether this process can serve commands: the store answers, and their clocks agree."""
    check_ready(call.casino)
    return {"status": "ok"}


@routes.add(
    "GET /metrics", scoping=Scoping.BRAND, allow=OVERSEERS, answer=None, also=("text/plain",)
)
def get_metrics(call: Call) -> Response:
    """Metrics for Prometheus. A brand's key gets those of its own books alone."""
    requests = b"" if call.caller.brand else request_metrics().exposition()
    text = requests + generate_latest(StoreMetrics(call.casino, call.selection))
    return Response(text, content_type=CONTENT_TYPE_PLAIN_0_0_4)
