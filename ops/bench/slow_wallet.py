"""Seamless players who each move twice a second, with a wallet that takes 200 ms a call.

The same load with a wallet that answers at once shows whether the waiting slows other moves.
"""

import asyncio
import multiprocessing
import os
import random
import secrets
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ops.bench.figures import Figure
from ops.bench.load import Visitor, Wire
from ops.bench.site import PLAYERS, STOP_AT, TABLE, new_site
from ops.client.api import Client, Json
from ops.faulty_wallet.server import FaultyWallet
from ops.local.processes import LOOPBACK
from service.adapters.wallet.signing import SECRET_VARIABLE

WALLET_SECONDS = 0.2
_SECONDS_BETWEEN_MOVES = 0.5
_WARM_UP_SECONDS = 3
_SECONDS = 20

Latencies = dict[str, list[float]]


def measure(folder: Path, seconds: float = _SECONDS) -> Iterator[Figure]:
    slow, instant = (_run(folder / str(delay), delay, seconds) for delay in (WALLET_SECONDS, 0))
    bet, rate = _p99(slow["bet"]), sum(map(len, slow.values())) / seconds
    basis = f"{bet * 1000:.0f} against {WALLET_SECONDS * 1000:.0f} ms, at {rate:.0f} moves a second"
    yield Figure("a bet's p99 / the wallet's time", bet / WALLET_SECONDS, "at most", 2, basis)
    deals = [run["deal"] for run in (slow, instant)]
    medians, tails = ([1000 * of(each) for each in deals] for of in (statistics.median, _p99))
    basis = "{:.1f} against {:.1f} ms; p99 {:.0f} against {:.0f} ms".format(*medians, *tails)
    name = "a deal's median / with an instant wallet"
    yield Figure(name, medians[0] / medians[1], "at most", 1.5, basis)


def _run(folder: Path, delay: float, seconds: float) -> Latencies:
    with _wallet(delay) as url, new_site(folder, players=0) as site:
        port = site.start_server("api", *site.command("serve", "--wallet-url", url))
        site.start("worker", *site.command("work", "--wallet-url", url))
        operator = site.client(port, "operator")
        visitors = [_launch(operator, f"brand:{number}") for number in range(PLAYERS)]
        return asyncio.run(asyncio.wait_for(_play(port, visitors, seconds), seconds + 60))


@contextmanager
def _wallet(delay: float) -> Iterator[str]:
    """In a process of its own, so that its threads do not hold up the load's."""
    wallet = FaultyWallet()
    wallet.delay, os.environ[SECRET_VARIABLE] = delay, wallet.secret
    process = multiprocessing.get_context("fork").Process(target=wallet.serve_forever, daemon=True)
    process.start()
    wallet.server_close()
    try:
        yield wallet.url
    finally:
        process.kill()
        process.join()


def _launch(operator: Client, player: str) -> Visitor:
    token = operator.post("/v1/sessions", player=player, wallet="seamless", session="b")["token"]
    return Visitor(player, token, operator.get(f"/v1/players/{player}")["commitment"])


async def _play(port: int, visitors: list[Visitor], seconds: float) -> Latencies:
    latencies: Latencies = defaultdict(list)
    counted_from = time.perf_counter() + _WARM_UP_SECONDS

    async def play(visitor: Visitor) -> None:
        wire = Wire(*await asyncio.open_connection(LOOPBACK, port))
        player: Json = {"hand": None, "commitment": visitor.commitment}
        due = time.perf_counter() + random.uniform(0, _WARM_UP_SECONDS / 2)
        while max(due, time.perf_counter()) < counted_from + seconds:
            await asyncio.sleep(due - time.perf_counter())
            counts = time.perf_counter() >= counted_from
            kind, player = await _move(wire, visitor, player)
            if counts:
                latencies[kind].append(wire.latencies[-1])
            due += _SECONDS_BETWEEN_MOVES
        wire.writer.close()

    await asyncio.gather(*map(play, visitors))
    return latencies


async def _move(wire: Wire, visitor: Visitor, player: Json) -> tuple[str, Json]:
    """A move that ends the hand waits for its credit, so it does not count as a deal."""
    if not (hand := player["hand"]):
        seeds = {"client_seed": secrets.token_hex(16), "commitment": player["commitment"]}
        return "bet", (await wire.post(visitor, "/hands", table=TABLE, stake=15, **seeds))["player"]
    row = hand["rows"][-1]["row"]
    move, row = ("deal", row + 1) if row < STOP_AT else ("cash-out", row)
    player = (await wire.post(visitor, f"/hands/{hand['number']}/{move}", row=row))["player"]
    return "deal" if player["hand"] else "end", player


def _p99(latencies: list[float]) -> float:
    return statistics.quantiles(latencies, n=100)[-1]
