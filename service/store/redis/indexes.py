"""Redis's indexes of the recent events: what an event adds to them, and what its trimming takes.

Each history has lists of its positions, settled hands and transfers. Trimming drops a list's first
items, and counts them in the shard's `dropped` hash, so that every item keeps its number.
An item that holds a fact is tagged. One that only points to events is checked against them.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import msgspec

from service.clock import unix_time
from service.domain.events import player as events
from service.domain.events.records import Entry
from service.domain.game.shuffle import commitment_to
from service.domain.player.evolve import evolve
from service.domain.player.state import Hand, HandIndex, Player, commitment_prefix
from service.log.envelope import HOUSE, Line, history_of
from service.log.mac import Mac
from service.store.redis.connection import Connection
from service.store.redis.deliveries import wallet_writes
from service.store.redis.keys import ShardKeys, keys_of
from service.store.redis.scripts import Command
from service.store.redis.snapshots import write_snapshot
from service.store.redis.streams import Streams, read_indexes

_decode_hand_index = msgspec.msgpack.Decoder(HandIndex).decode


def fold(
    keys: ShardKeys, mac: Mac, player: Player, entries: Iterable[Entry]
) -> tuple[Player, list[Command]]:
    """The player after `entries`, and the writes that bring the indexes and snapshot up to them."""
    history = history_of(player.id)
    writes: list[Command] = []
    for entry in entries:
        player = evolve(player, entry)
        event, hand = entry.record.data, player.hand
        if isinstance(event, events.Transfer):
            writes.append(("HSET", keys.references(history), event.reference, player.head.seq))
            writes.append(("RPUSH", keys.transfers(history), player.head.seq))
        elif hand and isinstance(event, events.BetPlaced):
            writes.append(findable(keys, player.id, hand))
        elif hand and isinstance(event, events.HandSettled):
            index = mac.wrap(msgspec.msgpack.encode(hand.index), f"hand {player.id}")
            writes.append(("RPUSH", keys.hands(history), index))
    if hand := player.open_hand:
        writes.append(("ZADD", keys.open_hands, unix_time(hand.at), player.id))
    else:
        writes.append(("ZREM", keys.open_hands, player.id))
    if player.wallet:
        writes += wallet_writes(keys, player.id, player.wallet)
    writes.append(("HSET", keys.snapshots, history, write_snapshot(mac, player)))
    return player, writes


def read_hand_index(mac: Mac, player_id: str, item: bytes) -> HandIndex | None:
    packed = mac.unwrap(item, f"hand {player_id}")
    return _decode_hand_index(packed) if packed else None


def findable(keys: ShardKeys, player_id: str, hand: Hand) -> Command:
    """The write that lets a hand be found by its commitment."""
    prefix = commitment_prefix(hand.commitment)
    return "HSETNX", keys.commitments, prefix, f"{hand.number} {player_id}"


def dropping(keys: ShardKeys, mac: Mac, entries: Iterable[Entry]) -> list[Command]:
    """The writes that take a shard's oldest events out of the indexes.

    The house's events are copied, since every command needs the house's whole history.
    """
    writes: list[Command] = []
    counts: Counter[str] = Counter()
    last_positions = {}
    for entry in entries:
        history, event = entry.record.history, entry.record.data
        counts[keys.positions(history)] += 1
        last_positions[history] = entry.position
        if history == HOUSE:
            copy = mac.wrap(b"%d %b" % (entry.position, entry.raw), HOUSE)
            writes.append(("RPUSH", keys.house, copy))
        elif isinstance(event, events.Transfer):
            counts[keys.transfers(history)] += 1
            writes.append(("HDEL", keys.references(history), event.reference))
        elif isinstance(event, events.HandSettled):
            counts[keys.hands(history)] += 1
            commitment = commitment_to(event.server_seed or "")
            writes.append(("HDEL", keys.commitments, commitment_prefix(commitment)))
    for key, count in counts.items():
        writes += [("LTRIM", key, count, -1), ("HINCRBY", keys.dropped, key, count)]
    return writes + [("HSET", keys.dropped, *last) for last in last_positions.items()]


def all_dropped(keys: ShardKeys, mac: Mac, player: Player, position: int) -> list[Command]:
    """The writes for a player whose events are all dropped. The last lies at `position`."""
    history, hand = history_of(player.id), player.open_hand
    counts = {
        history: position,
        keys.positions(history): player.head.seq,
        keys.transfers(history): player.transfers,
        keys.hands(history): player.hands_played - bool(hand),
    }
    return [
        ("HSET", keys.heads, history, player.head.hash or ""),
        *(("HSET", keys.dropped, key, count) for key, count in counts.items() if count),
        *([findable(keys, player.id, hand)] if hand else []),
        *fold(keys, mac, player, [])[1],
    ]


def house_copy(streams: Streams, seqs: Sequence[int]) -> list[Line]:
    """The authentic copies of these house events, which were trimmed from the stream."""
    stored = streams.connection.call("LRANGE", keys_of(0).house, seqs[0] - 1, seqs[-1] - 1)
    wanted = (stored[n] for seq in seqs if (n := seq - seqs[0]) < len(stored))
    copies = (copy.partition(b" ") for each in wanted if (copy := streams.mac.unwrap(each, HOUSE)))
    return [(int(position), raw) for position, _, raw in copies]


def written_at(connection: Connection, keys: ShardKeys, command_id: str) -> int | None:
    """The seq of the first event that a command wrote, for as long as its id is remembered."""
    (seq,) = read_indexes(connection, keys, ("GET", keys.command(command_id)))
    return None if seq is None else int(seq)


def recent_reference(
    connection: Connection, keys: ShardKeys, history: str, reference: str
) -> tuple[int | None, int]:
    """The seq of a transfer that Redis has, and how many of the player's have left it since."""
    seq, dropped = read_indexes(
        connection,
        keys,
        ("HGET", keys.references(history), reference),
        ("HGET", keys.dropped, keys.transfers(history)),
    )
    return seq and int(seq), int(dropped or 0)


def recently_committed_to(
    connection: Connection, shards: int, commitment: str
) -> list[tuple[str, int]]:
    """The player and number of each hand in Redis whose commitment starts as this one does."""
    prefix = commitment_prefix(commitment)
    asks = [("HGET", keys_of(shard).commitments, prefix) for shard in range(shards)]
    found = (reply.decode().split() for reply in connection.run(asks) if reply)
    return [(player, int(number)) for number, player in found]


def idle_players(connection: Connection, shards: int, before: float, count: int) -> list[str]:
    """Up to `count` players a shard whose open hand last moved before this Unix time."""
    asks = [
        ("ZRANGE", keys_of(shard).open_hands, "-inf", before, "BYSCORE", "LIMIT", 0, count)
        for shard in range(shards)
    ]
    return [player.decode() for players in connection.run(asks) for player in players]
