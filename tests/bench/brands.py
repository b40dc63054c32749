"""A command and a day's report with 50 brands of 5 currencies, against one brand of one.

Both stores run in this process, each on a Redis of its own, so that the processor's time can be
taken. Every market has as much play as the single one.
"""

import os
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from itertools import product
from pathlib import Path

from ops.local.folder import DataFolder
from ops.local.redis_server import LocalRedis
from service.domain.brands import Brand, BrandCurrency
from service.domain.events.house import StaffRole
from service.domain.house.decide import Enact
from service.recovery.new_store import new_staff_key
from service.settings import Settings
from service.store.redis.connection import connect
from tests.bench.bench import Bench
from tests.bench.figures import Figure
from tests.brands import STAKES, BrandAccount, with_brands
from tests.seamless import seamless_world
from tests.world import Api, StoppedClock, World, ok

_DECIMALS = {"GBP": 2, "USD": 2, "JPY": 0, "BTC": 8, "SEK": 2}
_PLAYERS_OF_A_MARKET = 2
_REPORT = "/v1/reports/reconciliation"


def measure(bench: Bench) -> Iterator[Figure]:
    with ExitStack() as stack:
        _keep_log_in(bench.folder / "requests.log", stack)
        sizes = {"one": (1, 1), "many": (bench.size(50, quick=2), 5)}
        one, many = (
            _works(_played(stack, bench.folder / name, *size)) for name, size in sizes.items()
        )
        for name in one:
            taken = [(_cpu(one[name]), _cpu(many[name])) for _ in range(bench.size(60, quick=3))]
            small, large = map(statistics.median, zip(*taken, strict=True))
            basis = f"{large * 1000:.1f} against {small * 1000:.1f} ms of CPU"
            yield Figure(f"{name}: 250 markets / 1", large / small, "at most", 1.2, basis)


def _keep_log_in(path: Path, stack: ExitStack) -> None:
    """The API writes a line for each request straight to standard error."""
    terminal = os.dup(2)
    stack.callback(os.close, terminal)
    stack.callback(os.dup2, terminal, 2)
    with path.open("wb") as file:
        os.dup2(file.fileno(), 2)


def _played(stack: ExitStack, folder: Path, brands: int, currencies: int) -> World:
    redis_folder = DataFolder(folder / "redis")
    server = LocalRedis(redis_folder, stack.enter_context(redis_folder.locked()))
    stack.callback(server.start().stop)
    connection = stack.enter_context(
        closing(connect(Settings(data_dir=folder, redis_url=server.url)))
    )
    world = stack.enter_context(
        seamless_world(connection, folder / "data", StoppedClock(), house_seconds=0.5)
    )
    codes = list(_DECIMALS)[:currencies]
    offered = {code: BrandCurrency(_DECIMALS[code], STAKES) for code in codes}
    ids = [f"b{number}" for number in range(brands)]
    with_brands(
        world,
        *(Brand(id=each, name=each, time_zone="Europe/London", currencies=offered) for each in ids),
    )
    for brand, code, number in product(ids, codes, range(_PLAYERS_OF_A_MARKET)):
        BrandAccount(world, f"{brand}:{code}-{number}", currency=code).play(stop_at=2)
    world.run_workers()
    return world


def _works(world: World) -> dict[str, Callable[[], object]]:
    key, issued = new_staff_key("b0-operator", StaffRole.OPERATOR, "b0")
    world.casino.house.execute(Enact((issued,)), "system:keys")
    player = BrandAccount(world, "b0:GBP-0", currency="GBP")
    player.api = Api(world.app, key)
    client, headers = world.auditor.client, world.auditor.headers  # these check no schema

    def report(**query: str) -> Callable[[], object]:
        return lambda: ok(client.get(_REPORT, query_string=query, headers=headers))

    return {
        "a day's report of one market": report(brand="b0", currency="GBP"),
        "a day's report of every market": report(),
        "a hand, by a brand's key": lambda: player.play(stop_at=2),
    }


def _cpu(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started
