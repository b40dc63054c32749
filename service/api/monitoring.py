"""Health and metrics."""

from schemas import answers
from service.api.auth import ANYONE
from service.api.dispatch import Observer
from service.api.routing import Call, Routes
from service.casino import Casino

routes = Routes("Monitoring")


@routes.add("GET /healthz", allow=ANYONE, answer=answers.Health)
def get_health(call: Call) -> dict[str, str]:
    """Whether this process answers."""
    return {"status": "ok"}


@routes.add("GET /readyz", allow=ANYONE, answer=answers.Health)
def get_readiness(call: Call) -> dict[str, str]:
    """Whether this process can serve commands."""
    call.casino.house.refresh()
    return {"status": "ok"}


def observer(casino: Casino) -> Observer:
    return lambda route, status, code, seconds: None
