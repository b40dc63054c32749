"""Read a player's hands and transfers through the indexes, at the cost of what is asked for."""

import msgspec

from service.adapters.log import IndexIncomplete, Log
from service.adapters.redis.indexes import HandIndex, commitment_field
from service.adapters.redis.keys import keys_of
from service.domain.events.records import Entry
from service.domain.player.evolve import evolve
from service.domain.player.play import check_hand_exists
from service.domain.player.state import Hand, Player
from service.log.envelope import CorruptLog, history_of

_hand_index = msgspec.msgpack.Decoder(HandIndex)


def read_hand(log: Log, player: Player, number: int) -> Hand:
    check_hand_exists(player, number)
    return read_hands(log, player, number, number)[0]


def read_hands(log: Log, player: Player, first: int, last: int) -> list[Hand]:
    """The hands numbered `first` to `last`, as they stood when `player` was read."""
    if player.hand and first <= player.hand.number <= last:
        return [*read_hands(log, player, first, player.hand.number - 1), player.hand]
    if first > last:
        return []
    history = history_of(player.id)
    keys = log.keys(history)
    stored = log.connection.call("LRANGE", keys.hands(history), first - 1, last - 1)
    indexes = [_hand_index.decode(index) for index in stored]
    entries = iter(log.read(history, [seq for index in indexes for seq in index.seqs]))
    hands = [_rebuilt(player.id, index, [next(entries) for _ in index.seqs]) for index in indexes]
    if [hand.number for hand in hands] != list(range(first, last + 1)):
        raise IndexIncomplete(keys.shard)
    return hands


def hands_committed_to(log: Log, commitment: str) -> list[tuple[str, int]]:
    """The player and number of each hand whose commitment starts as this one does."""
    field = commitment_field(commitment)
    asks = [("HGET", keys_of(shard).commitments, field) for shard in range(log.shards)]
    found = (reply.decode().split() for reply in log.connection.run(asks) if reply)
    return [(player, int(number)) for number, player in found]


def read_transfers(log: Log, player_id: str, first: int, last: int) -> list[Entry]:
    """A player's `first` to `last` transfers, counted from 1."""
    history = history_of(player_id)
    seqs = log.connection.call("LRANGE", log.keys(history).transfers(history), first - 1, last - 1)
    return log.read(history, [int(seq) for seq in seqs])


def find_transfer(log: Log, player_id: str, reference: str) -> Entry | None:
    history = history_of(player_id)
    seq = log.connection.call("HGET", log.keys(history).references(history), reference)
    return log.read(history, [int(seq)])[0] if seq else None


def idle_players(log: Log, before: float, count: int) -> list[str]:
    """Up to `count` players a shard whose open hand last moved before this Unix time."""
    asks = [
        ("ZRANGE", keys_of(shard).open_hands, "-inf", before, "BYSCORE", "LIMIT", 0, count)
        for shard in range(log.shards)
    ]
    return [player.decode() for players in log.connection.run(asks) for player in players]


def _rebuilt(player_id: str, index: HandIndex, entries: list[Entry]) -> Hand:
    player = Player(player_id, stack=index.stack_before)
    for entry in entries:
        player = evolve(player, entry)
    if player.hand is None:
        raise CorruptLog(f"Events {index.seqs} of {player_id} hold no bet.")
    return player.hand
