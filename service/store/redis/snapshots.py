"""Each player's snapshot in Redis: a tag, the version of the code that folded it, and the Player.

A snapshot is used only if its tag is right for that player, and it has this version.
"""

from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct

from service.domain.player.state import Player
from service.log.envelope import PLAYER, history_of
from service.log.mac import Mac
from service.store.redis.keys import ShardKeys
from service.store.redis.scripts import Script
from service.store.redis.streams import Streams, read_indexes
from service.store.versions import version_of

VERSION = version_of(1, Player)  # raise the number when `evolve` folds old events differently

_READ = Script("watermark", "marks", "snapshot")
_SAVE = Script("save_snapshot")
_LABEL = f" {VERSION} ".encode()
_decode = msgspec.json.Decoder(Player).decode


class Stored(Struct, frozen=True):
    """A history's last hash, length and last position, and its snapshot if that is usable."""

    head: str
    seq: int
    position: int
    player: Player | None
    forged: bool


def write_snapshot(mac: Mac, player: Player) -> bytes:
    return mac.wrap(_LABEL + msgspec.json.encode(player), f"snapshot {player.id}")


def stored_player(streams: Streams, keys: ShardKeys, player_id: str) -> Stored:
    history = history_of(player_id)
    names = [keys.stream, keys.heads, keys.positions(history), keys.dropped, keys.snapshots]
    head, snapshot, seq, position = streams.read(keys.shard, _READ, names, [history])
    text = _unwrapped(streams.mac, player_id, snapshot)
    forged = bool(snapshot) and text is None
    return Stored(head.decode(errors="replace"), seq, position, _player(text), forged)


def save_snapshot(streams: Streams, keys: ShardKeys, player: Player) -> None:
    """Save the player's snapshot, unless their history has moved on meanwhile."""
    args = (history_of(player.id), player.head.hash or "", write_snapshot(streams.mac, player))
    streams.connection.script(_SAVE, [keys.heads, keys.snapshots], args)


def snapshots_of(streams: Streams, keys: ShardKeys, ids: Sequence[str]) -> list[Player | None]:
    stored = streams.connection.call("HMGET", keys.snapshots, *map(history_of, ids))
    return [_player(_unwrapped(streams.mac, *each)) for each in zip(ids, stored, strict=True)]


def all_snapshots(streams: Streams, keys: ShardKeys) -> Iterator[tuple[str, Player | None]]:
    """Every player of a shard by id, in no order, and perhaps some twice."""
    cursor = None
    while cursor != b"0":
        scan = ("HSCAN", keys.snapshots, cursor or 0, "COUNT", 500)
        ((cursor, pairs),) = read_indexes(streams.connection, [keys], scan)
        for history, snapshot in zip(pairs[::2], pairs[1::2], strict=True):
            player_id = history.decode(errors="replace").removeprefix(PLAYER)
            yield player_id, _player(_unwrapped(streams.mac, player_id, snapshot))


def _unwrapped(mac: Mac, player_id: str, snapshot: bytes | None) -> bytes | None:
    return mac.unwrap(snapshot, f"snapshot {player_id}")


def _player(text: bytes | None) -> Player | None:
    return _decode(text.removeprefix(_LABEL)) if text and text.startswith(_LABEL) else None
