"""Other players, while each of 200 players of one brand waits for a wallet that hangs.

The others have a purse, or belong to a second brand with a sound wallet. Turns in which nobody
calls the hung wallet, on the same server, show whether the waiting slows them.
"""

import asyncio
import random
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from ops.client.api import Refused
from ops.local.processes import LOOPBACK
from service.domain.brands import Brand, BrandCurrency
from service.domain.house.decide import ApplyBrands
from service.wallet.client import TIMEOUT_SECONDS
from service.wallet.signing import SECRET_VARIABLE
from tests.bench.figures import Figure
from tests.bench.load import Visitor, Wire
from tests.bench.paced import joined_site, launch, play_paced, slowdown, wallet_process
from tests.bench.site import PLAYERS, TABLE

_OTHERS = 50  # of each kind
_ROUNDS = 3
_SECONDS = 8
_UK = Brand(id="uk", name="Tower UK", currencies={"GBP": BrandCurrency(2)})


def measure(folder: Path) -> Iterator[Figure]:
    with (
        wallet_process(0, f"{SECRET_VARIABLE}_UK") as sound,
        joined_site(folder, 2 * TIMEOUT_SECONDS, _OTHERS) as (site, port),
    ):
        site.casino.house.execute(ApplyBrands((_UK,)), "system:brands")
        site.casino.shared.change({"wallet_url_uk": sound})
        site.casino.house.wait_until_known()
        operator = site.client(port, "operator")
        purses = [launch(operator, player, "purse") for player in site.players]
        british = [launch(operator, f"uk:{n}", "seamless", "uk") for n in range(_OTHERS)]
        stuck = [launch(operator, f"brand:{number}", "seamless") for number in range(PLAYERS)]
        hung: dict[str, list[float]] = defaultdict(list)
        quiet: dict[str, list[float]] = defaultdict(list)
        for _ in range(_ROUNDS):
            for latencies, waiting in ((quiet, []), (hung, stuck)):
                moves, bets = asyncio.run(_play_beside(port, purses, british, waiting))
                latencies["purse"] += moves
                latencies["brand"] += bets
    about = "median / with no call to the hung wallet"
    yield slowdown(f"a purse's move, {about}", hung["purse"], quiet["purse"])
    yield slowdown(f"another brand's bet, {about}", hung["brand"], quiet["brand"], most=1.2)


async def _play_beside(
    port: int, purses: list[Visitor], british: list[Visitor], stuck: list[Visitor]
) -> tuple[list[float], list[float]]:
    """The latencies of the purses' moves, and of the second brand's bets."""
    done = asyncio.Event()
    waiting = asyncio.gather(*(_ask_for_balance(port, visitor, done) for visitor in stuck))
    moves, other = await asyncio.gather(
        play_paced(port, purses, _SECONDS), play_paced(port, british, _SECONDS, table=TABLE)
    )
    done.set()
    await waiting
    return [latency for each in moves.values() for latency in each], other["bet"]


async def _ask_for_balance(port: int, visitor: Visitor, done: asyncio.Event) -> None:
    """Not bets: after one has failed, the next is refused without a call to the wallet."""
    await asyncio.sleep(random.uniform(0, TIMEOUT_SECONDS))
    wire = Wire(*await asyncio.open_connection(LOOPBACK, port))
    with closing(wire.writer):
        while not done.is_set():
            with suppress(Refused):
                await wire.post(visitor, "/wallet/balance")
            await asyncio.sleep(TIMEOUT_SECONDS - wire.latencies[-1])  # if refused at once
