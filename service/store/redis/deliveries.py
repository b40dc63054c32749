"""Redis's index of the rounds that wait on a wallet, and of when each is next tried.

Each append updates which players have something pending. The times of the tries are not derived
from the log: `rebuild` forgets them, which only brings the next try forward.
"""

from collections.abc import Iterator
from math import inf

from service.clock import unix_time
from service.domain.player.state import TransactionKind, Wallet
from service.log.envelope import history_of, shard_of
from service.store.redis.connection import Connection
from service.store.redis.keys import ShardKeys, keys_of
from service.store.redis.scripts import Command, Script
from service.store.redis.streams import read_indexes

SHORTEST_WAIT_SECONDS = 1
CALL_SECONDS = 4  # while one process calls the wallet and records its answer, the others wait

_POSTPONE = Script("postpone")


def wallet_writes(keys: ShardKeys, player_id: str, wallet: Wallet) -> Iterator[Command]:
    if wallet.request:
        yield "ZADD", keys.requests, unix_time(wallet.request.deadline), player_id
    else:
        yield "ZREM", keys.requests, player_id
    if owed := wallet.owed:
        yield "ZADD", keys.owed, unix_time(owed.since), player_id
    else:
        yield "ZREM", keys.owed, player_id
    if owed and not owed.already_closed:
        # The request that ends a hand makes the first call for its credit.
        wait = CALL_SECONDS if owed.kind is TransactionKind.CREDIT else SHORTEST_WAIT_SECONDS
        yield "ZADD", keys.tries, "NX", unix_time(owed.since) + wait, player_id
    else:
        yield "ZREM", keys.tries, player_id


class DeliveryIndex:
    """Which players wait on a wallet, and when each is next tried. Times are Unix times."""

    def __init__(self, connection: Connection, shards: int) -> None:
        self._connection, self._shards = connection, [keys_of(n) for n in range(shards)]

    def time_of_debt(self, after: float, number: int) -> float:
        """When the debt with this number arose, counting from 1 after a time. inf if none has."""
        oldest = ("BYSCORE", "LIMIT", 0, number, "WITHSCORES")
        asks = [("ZRANGE", keys.owed, f"({after}", inf, *oldest) for keys in self._shards]
        times = sorted(float(at) for found in self._connection.run(asks) for at in found[1::2])
        return times[number - 1] if number <= len(times) else inf

    def owed(self, after: float, until: float) -> dict[str, float]:
        """When each player's debt arose, if that was in this time. Only snapshots say how much."""
        span = (f"({after}", until, "BYSCORE", "WITHSCORES")
        asks = [("ZRANGE", keys.owed, *span) for keys in self._shards]
        return _scores(read_indexes(self._connection, self._shards, *asks))

    def expired(self, now: float) -> dict[str, float]:
        """The deadline of each player whose requested bet is past it."""
        return self._times([keys.requests for keys in self._shards], now)

    def tries(self) -> dict[str, float]:
        """The time of the next try for each player who is owed."""
        return self._times([keys.tries for keys in self._shards], "+inf")

    def claim(self, player_id: str, now: float, until: float) -> bool:
        """Move a try that is due. Of several workers only one gets True, and makes the try."""
        tries = self._tries_of(player_id)
        return bool(self._connection.script(_POSTPONE, [tries], [player_id, now, until]))

    def set_next_try(self, player_id: str, at: float) -> None:
        self._connection.call("ZADD", self._tries_of(player_id), "XX", at, player_id)

    def _tries_of(self, player_id: str) -> str:
        return self._shards[shard_of(history_of(player_id), len(self._shards))].tries

    def _times(self, sets: list[str], until: float | str) -> dict[str, float]:
        asks = [("ZRANGE", key, "-inf", until, "BYSCORE", "WITHSCORES") for key in sets]
        return _scores(self._connection.run(asks))


def _scores(replies: list[list[bytes]]) -> dict[str, float]:
    pairs = (pair for flat in replies for pair in zip(flat[::2], flat[1::2], strict=True))
    return {player.decode(): float(score) for player, score in pairs}
