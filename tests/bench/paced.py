"""Players who each move twice a second, on a server that is joined to a wallet."""

import asyncio
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ops.client.api import Json
from ops.local.processes import LOOPBACK
from tests.bench.figures import Figure
from tests.bench.load import Visitor, Wire, bet, play_on
from tests.bench.site import Site, new_site

_SECONDS_BETWEEN_MOVES = 0.5
_WARM_UP_SECONDS = 3

Latencies = dict[str, list[float]]  # by the kind of move


@contextmanager
def joined_site(folder: Path, wallet_seconds: float, purses: int = 0) -> Iterator[tuple[Site, int]]:
    """The site, and its API's port. The wallet takes `wallet_seconds` for each call."""
    with new_site(folder, purses) as site:
        url = site.start_wallet(wallet_seconds)
        port = site.start_server("api", *site.command("serve", "--wallet-url", url))
        site.start("worker", *site.command("work", "--wallet-url", url))
        yield site, port


async def play_paced(port: int, visitors: list[Visitor], seconds: float) -> Latencies:
    """No hand is left open."""
    latencies: Latencies = defaultdict(list)
    counted_from = time.perf_counter() + _WARM_UP_SECONDS

    async def play(visitor: Visitor) -> None:
        wire = Wire(*await asyncio.open_connection(LOOPBACK, port))
        player: Json = {"hand": None}
        due = time.perf_counter() + random.uniform(0, _WARM_UP_SECONDS / 2)
        while player["hand"] or max(due, time.perf_counter()) < counted_from + seconds:
            await asyncio.sleep(due - time.perf_counter())
            counts = counted_from <= time.perf_counter() < counted_from + seconds
            kind, player = await _move(wire, visitor, player)
            if counts:
                latencies[kind].append(wire.latencies[-1])
            visitor.commitment, due = player["commitment"], due + _SECONDS_BETWEEN_MOVES
        wire.writer.close()

    await asyncio.wait_for(asyncio.gather(*map(play, visitors)), seconds + 60)
    return latencies


def slowdown(name: str, latencies: list[float], usual: list[float], most: float = 1.5) -> Figure:
    """The ratio of the medians."""
    both = (latencies, usual)
    medians, tails = ([1000 * of(each) for each in both] for of in (statistics.median, p99))
    basis = "{:.1f} against {:.1f} ms; p99 {:.0f} against {:.0f} ms".format(*medians, *tails)
    return Figure(name, medians[0] / medians[1], "at most", most, basis)


def p99(latencies: list[float]) -> float:
    return statistics.quantiles(latencies, n=100)[-1]


async def _move(wire: Wire, visitor: Visitor, player: Json) -> tuple[str, Json]:
    """A seamless move that ends the hand waits for its credit, so it does not count as a deal."""
    if not (hand := player["hand"]):
        return "bet", (await bet(wire, visitor))["player"]
    player = (await play_on(wire, visitor, hand))["player"]
    return "deal" if player["hand"] else "end", player
