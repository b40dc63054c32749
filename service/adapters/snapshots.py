"""Load a player at a cost that does not grow with their history."""

from collections.abc import Iterator
from itertools import islice

import msgspec

from service.adapters.log import Log
from service.adapters.redis.keys import keys_of
from service.adapters.redis.scripts import Script
from service.domain.player.evolve import replay
from service.domain.player.state import Player
from service.log.envelope import CorruptLog, history_of, player_of
from service.log.receipts import Mark

_LOAD = Script("floor", "load")
_decoder = msgspec.json.Decoder(Player)


def load_player(log: Log, player_id: str) -> tuple[Player, Mark]:
    """The player as they stand now, and where their last event lies.

    A snapshot counts only if it ends at the history's head. Otherwise the history is replayed.
    """
    history = history_of(player_id)
    keys = log.keys(history)
    names = [keys.stream, keys.heads, keys.positions(history), keys.snapshots]
    head, snapshot, seq, position = log.consult(keys.shard, _LOAD, names, [history])
    player = read_snapshot(snapshot) or Player(player_id)
    if not _ends_at(player, head):
        player = replay(Player(player_id), islice(log.follow(history), seq))
    if not _ends_at(player, head):
        raise CorruptLog(f"The events of {history} do not end at its head. Run `rebuild`.")
    return player, log.mark(history, player.head, position)


def read_snapshot(snapshot: bytes) -> Player | None:
    try:
        return _decoder.decode(snapshot)
    except ValueError:
        return None


def snapshots(log: Log, shard: int) -> Iterator[Player]:
    """Every player of a shard as they recently stood, in no order, and perhaps some twice."""
    for history, snapshot in _fields(log, keys_of(shard).snapshots):
        yield read_snapshot(snapshot) or load_player(log, player_of(history) or history)[0]


def _fields(log: Log, key: str) -> Iterator[tuple[str, bytes]]:
    cursor = None
    while cursor != b"0":
        cursor, pairs = log.connection.call("HSCAN", key, cursor or 0, "COUNT", 500)
        yield from zip(map(bytes.decode, pairs[::2]), pairs[1::2], strict=True)


def _ends_at(player: Player, head: bytes) -> bool:
    return (player.head.hash or "") == head.decode()
