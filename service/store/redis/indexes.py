"""Redis's indexes of the recent events: what an event adds to them, and what its trimming takes.

Each history has lists of its positions, settled hands and transfers. Trimming drops a list's first
items, and counts them in the shard's `dropped` hash, so that every item keeps its number.
A hand or a transfer is tagged for its number and epoch, so none can be changed, moved or left out
unseen. An index that only points to events is checked against them.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import msgspec

from service.clock import unix_time
from service.domain.events import player as events
from service.domain.events.records import Entry
from service.domain.game.shuffle import commitment_to
from service.domain.player.evolve import evolve
from service.domain.player.state import Hand, Player, commitment_prefix
from service.log.envelope import HOUSE, Line, history_of
from service.log.mac import Mac
from service.store.redis.connection import Connection
from service.store.redis.deliveries import wallet_writes
from service.store.redis.keys import ShardKeys, keys_of
from service.store.redis.scripts import Command
from service.store.redis.snapshots import write_snapshot
from service.store.redis.streams import Streams, read_indexes
from service.store.refusals import IndexIncomplete

VERSION = "2"  # raise it when an index is written in another way: an upgrade then makes all again

Item = TypeVar("Item")


def fold(
    streams: Streams, keys: ShardKeys, player: Player, entries: Iterable[Entry]
) -> tuple[Player, list[Command]]:
    """The player after `entries`, and the writes that bring the indexes and snapshot up to them."""
    before, history = player, history_of(player.id)
    writes: list[Command] = []
    for entry in entries:
        player = evolve(player, entry)
        event, hand = entry.record.data, player.hand
        if isinstance(event, events.Transfer):
            transfer = player.head.seq, event.reference
            writes.append(_listing(streams, keys.transfers(history), player.transfers, transfer))
        elif hand and isinstance(event, events.BetPlaced):
            writes.append(findable(keys, player.id, hand))
        elif hand and isinstance(event, events.HandSettled):
            writes.append(_listing(streams, keys.hands(history), hand.number, hand.index))
    return player, [*writes, *_standing(keys, streams.mac, before, player)]


def _standing(keys: ShardKeys, mac: Mac, before: Player, player: Player) -> Iterator[Command]:
    """The writes that record where a player now stands. What has not changed is left out."""
    if hand := player.open_hand:
        yield "ZADD", keys.open_hands, unix_time(hand.at), player.id
    elif before.open_hand:
        yield "ZREM", keys.open_hands, player.id
    if player.wallet and player.wallet != before.wallet:
        yield from wallet_writes(keys, player.id, player.wallet)
    yield "HSET", keys.snapshots, history_of(player.id), write_snapshot(mac, player)


def _listing(streams: Streams, key: str, number: int, item: object) -> Command:
    return (
        "RPUSH",
        key,
        streams.mac.wrap(msgspec.msgpack.encode(item), streams.place_in(key, number)),
    )


def listed(
    streams: Streams, shard: int, key: str, numbers: range, kind: type[Item]
) -> tuple[range, list[Item]]:
    """Read numbered hands or transfers: the numbers that were trimmed, and the other items."""
    dropped, items = streams.recent(shard, key, [(numbers.start, numbers.stop - 1)])
    gone = numbers[: max(dropped - numbers.start + 1, 0)]
    stored = zip(numbers[len(gone) :], items, strict=False)
    opened = (streams.mac.unwrap(item, streams.place_in(key, n)) for n, item in stored)
    found = list(filter(None, opened))
    if len(gone) + len(found) != len(numbers):
        raise IndexIncomplete(shard)
    return gone, [msgspec.msgpack.decode(packed, type=kind) for packed in found]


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
        *_standing(keys, mac, Player(player.id), player),
    ]


def house_copy(streams: Streams, seqs: Sequence[int]) -> list[Line]:
    """The authentic copies of these house events, which were trimmed from the stream."""
    stored = streams.connection.call("LRANGE", keys_of(0).house, seqs[0] - 1, seqs[-1] - 1)
    wanted = (stored[n] for seq in seqs if (n := seq - seqs[0]) < len(stored))
    copies = (copy.partition(b" ") for each in wanted if (copy := streams.mac.unwrap(each, HOUSE)))
    return [(int(position), raw) for position, _, raw in copies]


def written_at(connection: Connection, keys: ShardKeys, command_id: str) -> int | None:
    """The seq of the first event that a command wrote, for as long as its id is remembered."""
    (seq,) = read_indexes(connection, [keys], ("GET", keys.command(command_id)))
    return None if seq is None else int(seq)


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
