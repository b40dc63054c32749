"""Players with a purse, while each of 200 seamless players waits for a wallet that hangs.

Turns in which nobody calls the wallet, on the same server, show whether the waiting slows them.
"""

import asyncio
import random
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from ops.client.api import Refused
from ops.local.processes import LOOPBACK
from service.wallet.client import TIMEOUT_SECONDS
from tests.bench.figures import Figure
from tests.bench.load import Visitor, Wire
from tests.bench.paced import joined_site, launch, play_paced, slowdown
from tests.bench.site import PLAYERS

_PURSES = 100
_ROUNDS = 3
_SECONDS = 8


def measure(folder: Path) -> Iterator[Figure]:
    with joined_site(folder, 2 * TIMEOUT_SECONDS, _PURSES) as (site, port):
        operator = site.client(port, "operator")
        purses = [launch(operator, player, "purse") for player in site.players]
        seamless = [launch(operator, f"brand:{number}", "seamless") for number in range(PLAYERS)]
        hung: list[float] = []
        quiet: list[float] = []
        for _ in range(_ROUNDS):
            quiet += asyncio.run(_moves_beside(port, purses, []))
            hung += asyncio.run(_moves_beside(port, purses, seamless))
    yield slowdown("a purse's move, median / with no call to the wallet", hung, quiet)


async def _moves_beside(port: int, purses: list[Visitor], seamless: list[Visitor]) -> list[float]:
    done = asyncio.Event()
    waiting = asyncio.gather(*(_ask_for_balance(port, visitor, done) for visitor in seamless))
    latencies = await play_paced(port, purses, _SECONDS)
    done.set()
    await waiting
    return [latency for each in latencies.values() for latency in each]


async def _ask_for_balance(port: int, visitor: Visitor, done: asyncio.Event) -> None:
    """Not bets: after one has failed, the next is refused without a call to the wallet."""
    await asyncio.sleep(random.uniform(0, TIMEOUT_SECONDS))
    wire = Wire(*await asyncio.open_connection(LOOPBACK, port))
    with closing(wire.writer):
        while not done.is_set():
            with suppress(Refused):
                await wire.post(visitor, "/wallet/balance")
            await asyncio.sleep(TIMEOUT_SECONDS - wire.latencies[-1])  # if refused at once
