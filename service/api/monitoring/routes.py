"""Health and metrics."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Literal, TypedDict

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from service.api.monitoring import store_metrics
from service.api.monitoring.readiness import check_ready
from service.api.monitoring.request_metrics import request_metrics
from service.clock import unix_time
from service.http.auth import ANYONE, OVERSEERS
from service.http.routing import Call, File, Routes, Scoping
from service.store.database.connection import DatabaseUnavailable
from service.store.database.identity import WrongDatabase
from service.store.refusals import DatabaseBehind, IndexIncomplete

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
    text = requests + generate_latest(store_metrics.Gauges(_samples(call)))
    return File(CONTENT_TYPE_PLAIN_0_0_4, text)


def _samples(call: Call) -> Iterator[store_metrics.Sample]:
    casino, selection = call.casino, call.selection
    log, house, now = casino.log, casino.house.last_known(), casino.clock()
    debts = store_metrics.debts(log, casino.players, selection.markets(house), unix_time(now))
    books = partial(store_metrics.books, casino.database, house, selection, now=now)
    if selection.brand:  # a brand's key is told nothing of the store as a whole
        yield from (*debts, *books(casino.standing(selection.brand)))
        return
    clocks, replicas = casino.clock_guard.measure(), casino.shared.current().replicas
    yield from store_metrics.safety(log, clocks, casino.settings, replicas)
    with suppress(IndexIncomplete):  # during a rebuild, no figure rather than a false one
        yield from debts
    from_database = []  # play goes on while the database is away, so the other metrics must too
    with suppress(DatabaseBehind, DatabaseUnavailable, WrongDatabase):
        casino.database.check_takes_writes()
        standing = casino.standing()
        workers = store_metrics.workers(log, standing, casino.day_closer, casino.trimmer)
        from_database = [*books(standing), *workers]
    yield from from_database
    yield "database_up", bool(from_database)
