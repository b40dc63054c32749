"""Each player's snapshot in Redis: the Player as JSON, with its version in place of its id.

A snapshot is used only if it has this version, and exactly this version's fields. The first release
finds no id in it, and so rejects it rather than misread it.
"""

from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct

from service.adapters.redis.connection import Connection
from service.adapters.redis.keys import ShardKeys
from service.adapters.redis.scripts import Script
from service.adapters.redis.streams import Streams, read_indexes
from service.adapters.versions import version_of
from service.domain.player.state import Player
from service.log.envelope import PLAYER, history_of

VERSION = version_of(1, Player)  # raise the number when `evolve` folds old events differently

_READ = Script("watermark", "marks", "snapshot")
_SAVE = Script("save_snapshot")
_LABEL = b'{"version":%b,' % msgspec.json.encode(VERSION)
_decode = msgspec.json.Decoder(Player).decode


class Stored(Struct, frozen=True):
    """A history's last hash, length and last position, and its snapshot if that is usable."""

    head: str
    seq: int
    position: int
    player: Player | None


def write_snapshot(player: Player) -> bytes:
    return _LABEL + msgspec.json.encode(player).partition(b",")[2]  # the id is the first field


def read_snapshot(player_id: str, snapshot: bytes | None) -> Player | None:
    if not snapshot or not snapshot.startswith(_LABEL):
        return None
    text = b'{"id":%b,%b' % (msgspec.json.encode(player_id), snapshot.removeprefix(_LABEL))
    try:
        player = _decode(text)
    except ValueError:
        return None
    # Decoding fills a missing field with its default. Encoding again shows whether it did.
    return player if msgspec.json.encode(player) == text else None


def stored_player(streams: Streams, keys: ShardKeys, player_id: str) -> Stored:
    history = history_of(player_id)
    names = [keys.stream, keys.heads, keys.positions(history), keys.dropped, keys.snapshots]
    head, snapshot, seq, position = streams.read(keys.shard, _READ, names, [history])
    return Stored(head.decode(), seq, position, read_snapshot(player_id, snapshot))


def save_snapshot(connection: Connection, keys: ShardKeys, player: Player) -> None:
    """Nothing is saved if the player has moved on meanwhile."""
    args = (history_of(player.id), player.head.hash or "", write_snapshot(player))
    connection.script(_SAVE, [keys.heads, keys.snapshots], args)


def snapshots_of(
    connection: Connection, keys: ShardKeys, ids: Sequence[str]
) -> list[Player | None]:
    stored = connection.call("HMGET", keys.snapshots, *map(history_of, ids))
    return list(map(read_snapshot, ids, stored))


def all_snapshots(connection: Connection, keys: ShardKeys) -> Iterator[tuple[str, Player | None]]:
    """Every player of a shard by id, in no order, and perhaps some twice."""
    cursor = None
    while cursor != b"0":
        scan = ("HSCAN", keys.snapshots, cursor or 0, "COUNT", 500)
        ((cursor, pairs),) = read_indexes(connection, keys, scan)
        for history, snapshot in zip(pairs[::2], pairs[1::2], strict=True):
            player_id = history.decode().removeprefix(PLAYER)
            yield player_id, read_snapshot(player_id, snapshot)
