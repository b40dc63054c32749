"""What we are measured against. As a program, `NAME STORE --port PORT` serves one."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import NAMESPACE_URL, UUID, uuid5

from eventsourcing.application import AggregateNotFoundError, Application
from eventsourcing.domain import Aggregate, event
from flask import Flask, request
from redis import Redis

from ops.local.processes import LOOPBACK
from ops.server.web_server import run_web_server

PROCESSES = 2
_RULE = "/v1/players/<player>/<path:move>"


class CounterAggregate(Aggregate):
    """The least that an aggregate can do: count."""

    def __init__(self, name: str) -> None:
        self.name, self.total = name, 0

    @staticmethod
    def create_id(name: str) -> UUID:
        return uuid5(NAMESPACE_URL, name)

    @event("Moved")
    def move(self, amount: int) -> None:
        self.total += amount


def accounts_in(database: str, cached: bool) -> Application[UUID]:
    """`cached` turns on the library's aggregate cache, as anyone serving from it would."""
    settings = {"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": database}
    settings["SQLITE_LOCK_TIMEOUT"] = "30"
    return Application(env=settings | ({"AGGREGATE_CACHE_MAXSIZE": "1000"} if cached else {}))


def floor(redis_url: str, replicas: int = 0) -> Flask:
    app, redis = _flask(), Redis.from_url(redis_url)

    @app.post(_RULE)
    def append(player: str, move: str) -> dict[str, object]:
        row = request.get_json().get("row", 2)
        entry: dict[Any, Any] = {"player": player, "move": move, "row": row}
        if replicas:  # WAIT counts only its own connection's writes, so they share a pipeline
            with redis.pipeline(transaction=False) as pipeline:
                pipeline.xadd("floor", entry)
                pipeline.wait(replicas, 1000)
                pipeline.execute()
        else:
            redis.xadd("floor", entry)
        return {"row": row}

    return app


def library(database: str) -> Flask:
    app, accounts = _flask(), accounts_in(database, cached=True)

    @app.post(_RULE)
    def append(player: str, move: str) -> dict[str, object]:
        try:
            account: CounterAggregate = accounts.repository.get(CounterAggregate.create_id(player))
        except AggregateNotFoundError:
            account = CounterAggregate(player)
        account.move(request.get_json().get("row", 2))
        accounts.save(account)
        return {"total": account.total}

    return app


def _flask() -> Flask:
    app = Flask(__name__)
    app.add_url_rule("/healthz", "health", lambda: {"status": "ok"})
    return app


if __name__ == "__main__":
    name, store, _, port = sys.argv[1:]
    baselines: dict[str, Callable[[str], Flask]] = {
        "floor": floor,
        "waiting-floor": partial(floor, replicas=1),
        "library": library,
    }
    application = partial(baselines[name], store)
    run_web_server(application, LOOPBACK, int(port), PROCESSES)
