"""Redis's index of the rounds that wait on a wallet, and of when each is next tried.

Each append updates which players have something pending. The times of the tries are not derived
from the log: `rebuild` forgets them, which only brings the next try forward.
"""

from collections.abc import Iterator
from heapq import nsmallest

import msgspec

from service.adapters.redis.connection import Connection
from service.adapters.redis.keys import WALLET_REST, ShardKeys, keys_of
from service.adapters.redis.scripts import Command, Script
from service.adapters.redis.streams import read_shards_indexes
from service.clock import unix_time
from service.domain.player.wallet_state import Transaction, Wallet

FIRST_RETRY_SECONDS = 1  # by then the request's own try has usually succeeded

_POSTPONE = Script("postpone")
_read = msgspec.json.Decoder(Transaction).decode


def wallet_writes(keys: ShardKeys, player_id: str, wallet: Wallet) -> Iterator[Command]:
    if wallet.request:
        yield "ZADD", keys.requests, unix_time(wallet.request.deadline), player_id
    else:
        yield "ZREM", keys.requests, player_id
    if owed := wallet.owed:
        yield "HSET", keys.owed, player_id, msgspec.json.encode(owed)
    else:
        yield "HDEL", keys.owed, player_id
    if owed and not owed.already_closed:
        yield "ZADD", keys.tries, "NX", unix_time(owed.since) + FIRST_RETRY_SECONDS, player_id
    else:
        yield "ZREM", keys.tries, player_id


class DeliveryIndex:
    """Times are Unix times."""

    def __init__(self, connection: Connection, shards: int) -> None:
        self._connection, self._shards = connection, [keys_of(n) for n in range(shards)]

    def owed(self) -> list[tuple[str, Transaction]]:
        """Every credit and rollback that is owed, with its player. The oldest is first."""
        asks = [("HGETALL", keys.owed) for keys in self._shards]
        replies = read_shards_indexes(self._connection, self._shards, asks)
        pairs = (pair for flat in replies for pair in zip(flat[::2], flat[1::2], strict=True))
        found = [(player.decode(), _read(owed)) for player, owed in pairs]
        return sorted(found, key=lambda each: (each[1].since, each[1].id))

    def expired(self, now: float, count: int) -> list[str]:
        """Up to `count` players whose requested bet is past its deadline."""
        return self._earliest([keys.requests for keys in self._shards], now, count)

    def due(self, now: float, count: int) -> list[str]:
        """The `count` players whose next try is longest due.

        It is empty during a pause that `rest` has set.
        """
        if now < float(self._connection.call("GET", WALLET_REST) or 0):
            return []
        return self._earliest([keys.tries for keys in self._shards], now, count)

    def postpone(self, keys: ShardKeys, player_id: str, now: float, until: float) -> bool:
        """Move a try that is due. Of several workers only one gets True, and makes the try."""
        return bool(self._connection.script(_POSTPONE, [keys.tries], [player_id, now, until]))

    def rest(self, until: float) -> None:
        self._connection.call("SET", WALLET_REST, until, "EX", 60)

    def _earliest(self, sets: list[str], now: float, count: int) -> list[str]:
        asks = [
            ("ZRANGE", key, "-inf", now, "BYSCORE", "LIMIT", 0, count, "WITHSCORES") for key in sets
        ]
        scored = (
            (float(score), player.decode())
            for flat in self._connection.run(asks)
            for player, score in zip(flat[::2], flat[1::2], strict=True)
        )
        return [player for _, player in nsmallest(count, scored)]
