"""Seamless play with a wallet that takes 200 ms a call.

The same load with a wallet that answers at once shows whether the waiting slows other moves.
"""

import asyncio
from collections.abc import Iterator

from tests.bench.bench import Bench
from tests.bench.figures import Figure
from tests.bench.load import launch
from tests.bench.paced import Latencies, joined_site, p99, play_paced, slowdown
from tests.bench.site import PLAYERS

_WALLET_SECONDS = 0.2


def measure(bench: Bench) -> Iterator[Figure]:
    seconds = bench.size(15, quick=2)
    slow, instant = (_run(bench, delay, seconds) for delay in (_WALLET_SECONDS, 0))
    bet, rate = p99(slow["bet"]), sum(map(len, slow.values())) / seconds
    basis = (
        f"{bet * 1000:.0f} against {_WALLET_SECONDS * 1000:.0f} ms, at {rate:.0f} moves a second"
    )
    yield Figure("a bet's p99 / the wallet's time", bet / _WALLET_SECONDS, "at most", 2, basis)
    yield slowdown("a deal's median / with an instant wallet", slow["deal"], instant["deal"])


def _run(bench: Bench, delay: float, seconds: int) -> Latencies:
    with joined_site(bench.folder / str(delay), delay) as (site, port):
        operator, players = site.client(port, "operator"), bench.size(PLAYERS, quick=10)
        visitors = [launch(operator, f"brand:{number}", "seamless") for number in range(players)]
        return asyncio.run(play_paced(port, visitors, seconds))
