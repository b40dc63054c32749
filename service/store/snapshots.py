"""Load a player at a cost that does not grow with their history."""

from collections.abc import Iterator
from itertools import islice

import msgspec

from service.log.receipts import Mark
from service.log.records import CorruptLog, history_of, player_of
from service.player.evolve import replay
from service.player.state import Player
from service.store.keys import keys_of
from service.store.log import Log, complete
from service.store.scripts import Script

_LOAD = Script("load")
_decoder = msgspec.json.Decoder(Player)


def load_player(log: Log, player_id: str) -> tuple[Player, Mark]:
    """The player as they stand now, and where their last event lies.

    A snapshot counts only if it ends at the history's head. Otherwise the history is replayed.
    """
    history = history_of(player_id)
    keys = log.keys(history)
    names = [keys.stream, keys.heads, keys.positions(history), keys.snapshots]
    head, snapshot, seq, position = complete(keys, log.connection.script(_LOAD, names, [history]))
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


def player_ids(log: Log, shard: int) -> Iterator[str]:
    """Every player of a shard, in no order, and perhaps some twice."""
    cursor = None
    while cursor != b"0":
        cursor, pairs = log.connection.call(
            "HSCAN", keys_of(shard).heads, cursor or 0, "COUNT", 500
        )
        yield from filter(None, (player_of(history.decode()) for history in pairs[::2]))


def _ends_at(player: Player, head: bytes) -> bool:
    return (player.head.hash or "") == head.decode()
