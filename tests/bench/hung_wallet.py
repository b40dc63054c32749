"""Other players, while each of 200 players of one brand waits for a wallet that hangs.

The others have a purse, or belong to a second brand with a wallet of its own. On the same server
there are turns in which those 200 make no call, and turns in which a sound wallet gets their calls.
"""

import asyncio
import random
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress

from ops.client.api import Refused
from ops.local.processes import LOOPBACK
from service.domain.brands import Brand, BrandCurrency
from service.domain.house.decide import ApplyBrands
from service.wallet.client import TIMEOUT_SECONDS
from tests.bench.bench import Bench
from tests.bench.figures import Figure
from tests.bench.load import Visitor, Wire, launch
from tests.bench.paced import joined_site, play_paced, slowdown
from tests.bench.site import PLAYERS

_SECONDS = 6
_BRANDS = tuple(
    Brand(id=id_, name=id_, currencies={"GBP": BrandCurrency(2)}) for id_ in ("uk", "mt")
)


def measure(bench: Bench) -> Iterator[Figure]:
    others, waiting = bench.size(50, quick=3), bench.size(PLAYERS, quick=5)
    with joined_site(bench.folder, 2 * TIMEOUT_SECONDS, others) as (site, port):
        sound, third = site.start_wallet(), site.start_wallet()
        site.casino.house.execute(ApplyBrands(_BRANDS), "system:brands")
        site.casino.shared.change({"wallet_url_uk": sound, "wallet_url_mt": third})
        site.casino.house.wait_until_known()
        operator = site.client(port, "operator")
        purses = [launch(operator, player, "purse") for player in site.players]
        british = [launch(operator, f"uk:{n}", "seamless", brand="uk") for n in range(others)]
        stuck = [launch(operator, f"brand:{number}", "seamless") for number in range(waiting)]
        served = [launch(operator, f"mt:{n}", "seamless", brand="mt") for n in range(waiting)]
        moves: dict[str, list[float]] = defaultdict(list)
        bets: dict[str, list[float]] = defaultdict(list)
        for _ in range(bench.size(3, quick=1)):
            for turn, callers in {"quiet": [], "sound": served, "hung": stuck}.items():
                moved, bet = asyncio.run(_play_beside(port, purses, british, callers))
                moves[turn] += moved
                bets[turn] += bet
    name = "a purse's move, median / with no call to the wallet"
    yield slowdown(name, moves["hung"], moves["quiet"])
    name = "another brand's bet, median / with all wallets sound"
    yield slowdown(name, bets["hung"], bets["sound"], most=1.2)


async def _play_beside(
    port: int, purses: list[Visitor], british: list[Visitor], callers: list[Visitor]
) -> tuple[list[float], list[float]]:
    """The latencies of the purses' moves, and of the second brand's bets."""
    done = asyncio.Event()
    waiting = asyncio.gather(*(_ask_for_balance(port, visitor, done) for visitor in callers))
    moves, other = await asyncio.gather(
        play_paced(port, purses, _SECONDS), play_paced(port, british, _SECONDS)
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
