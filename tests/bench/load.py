"""A closed-loop HTTP load: each connection sends its next request when the last is answered."""

import asyncio
import secrets
import statistics
import time
from collections import deque
from collections.abc import Callable, Coroutine
from itertools import count
from typing import Any

import msgspec
from msgspec import Struct

from ops.client.api import Client, Json, Refused
from ops.local.processes import LOOPBACK
from tests.bench.site import STAKE, STOP_AT, TABLE
from tests.bench.wallet import read_message

CONNECTIONS = 32
ORIGIN = "https://lobby.example"  # requests come from a page on another site


class Visitor(Struct):
    id: str
    token: str
    commitment: str
    table: str | None = None  # which a seamless player names in each bet


class Load(Struct, frozen=True):
    """`per_second` counts requests."""

    per_second: float
    p99: float
    hands_per_second: float


class Wire:
    """One keep-alive connection. It is written for little cost: it shares the server's cores."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self.writer = reader, writer
        self.latencies: list[float] = []

    async def post(self, visitor: Visitor, path: str, **body: object) -> Any:
        content = msgspec.json.encode(body)
        request = (
            f"POST /v1/players/{visitor.id}{path} HTTP/1.1\r\nHost: bench\r\n"
            f"Origin: {ORIGIN}\r\n"
            f"Authorization: Bearer {visitor.token}\r\nIdempotency-Key: {secrets.token_hex(16)}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n"
        )
        started = time.perf_counter()
        self.writer.write(request.encode() + content)
        head, answer = await read_message(self._reader)
        self.latencies.append(time.perf_counter() - started)
        if not head.startswith(b"http/1.1 20"):
            raise Refused(msgspec.json.decode(answer))
        return msgspec.json.decode(answer)


Turn = Callable[[Wire, Visitor], Coroutine[None, None, None]]


async def real_hand(wire: Wire, visitor: Visitor) -> None:
    result: Json = await bet(wire, visitor)
    while hand := result["player"]["hand"]:
        result = await play_on(wire, visitor, hand)
    visitor.commitment = result["player"]["commitment"]


async def whole_hand(wire: Wire, visitor: Visitor) -> None:
    """The same hand in one command."""
    result: Json = await bet(wire, visitor, cash_out_at={"row": STOP_AT})
    visitor.commitment = result["player"]["commitment"]


async def like_a_hand(wire: Wire, visitor: Visitor) -> None:
    """The same requests, for a baseline that plays no game."""
    await bet(wire, visitor)
    for move, row in (("deal", 3), ("deal", 4), ("cash-out", 4)):
        await wire.post(visitor, f"/hands/1/{move}", row=row)


def launch(operator: Client, player: str, wallet: str, **more: str) -> Visitor:
    session = {"player": player, "wallet": wallet, "session": "sitting", **more}
    token = operator.post("/v1/sessions", **session)["token"]
    commitment = operator.get(f"/v1/players/{player}")["commitment"]
    return Visitor(player, token, commitment, TABLE if wallet == "seamless" else None)


def drive(port: int, visitors: list[Visitor], turn: Turn, seconds: float) -> Load:
    """Each connection takes whichever visitor has waited longest, for one hand."""
    waiting, hands = deque(visitors), count()

    async def connection() -> list[float]:
        wire = Wire(*await asyncio.open_connection(LOOPBACK, port))
        while time.perf_counter() < started + seconds:
            visitor = waiting.popleft()
            await turn(wire, visitor)
            waiting.append(visitor)
            next(hands)
        wire.writer.close()
        return wire.latencies

    async def everyone() -> list[list[float]]:
        connections = asyncio.gather(*(connection() for _ in range(CONNECTIONS)))
        return await asyncio.wait_for(connections, seconds + 60)

    started = time.perf_counter()
    latencies = [latency for each in asyncio.run(everyone()) for latency in each]
    p99 = statistics.quantiles(latencies, n=100)[-1]
    taken = time.perf_counter() - started
    return Load(len(latencies) / taken, p99, next(hands) / taken)


async def play_on(wire: Wire, visitor: Visitor, hand: Json) -> Any:
    """Deal as far as STOP_AT, and then cash out."""
    row = hand["rows"][-1]["row"]
    move, row = ("deal", row + 1) if row < STOP_AT else ("cash-out", row)
    return await wire.post(visitor, f"/hands/{hand['number']}/{move}", row=row)


async def bet(wire: Wire, visitor: Visitor, **more: object) -> Any:
    seeds = {"client_seed": secrets.token_hex(16), "commitment": visitor.commitment}
    table = {"table": visitor.table} if visitor.table else {}
    return await wire.post(visitor, "/hands", stake=STAKE, **seeds, **table, **more)
