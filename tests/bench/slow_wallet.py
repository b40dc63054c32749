"""Seamless play with a wallet that takes 200 ms a call.

The same load with a wallet that answers at once shows whether the waiting slows other moves.
"""

import asyncio
from collections.abc import Iterator
from pathlib import Path

from tests.bench.figures import Figure
from tests.bench.paced import Latencies, joined_site, launch, p99, play_paced, slowdown
from tests.bench.site import PLAYERS, TABLE

_WALLET_SECONDS = 0.2
_SECONDS = 20


def measure(folder: Path) -> Iterator[Figure]:
    slow, instant = (_run(folder / str(delay), delay) for delay in (_WALLET_SECONDS, 0))
    bet, rate = p99(slow["bet"]), sum(map(len, slow.values())) / _SECONDS
    basis = (
        f"{bet * 1000:.0f} against {_WALLET_SECONDS * 1000:.0f} ms, at {rate:.0f} moves a second"
    )
    yield Figure("a bet's p99 / the wallet's time", bet / _WALLET_SECONDS, "at most", 2, basis)
    yield slowdown("a deal's median / with an instant wallet", slow["deal"], instant["deal"])


def _run(folder: Path, delay: float) -> Latencies:
    with joined_site(folder, delay) as (site, port):
        operator = site.client(port, "operator")
        visitors = [launch(operator, f"brand:{number}", "seamless") for number in range(PLAYERS)]
        return asyncio.run(play_paced(port, visitors, _SECONDS, table=TABLE))
