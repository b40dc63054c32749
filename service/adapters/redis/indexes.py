"""What a player's events add to the indexes. Appending and rebuilding both ask here."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from service.adapters.redis.keys import ShardKeys
from service.adapters.redis.scripts import Command
from service.clock import unix_time
from service.domain.events import player as events
from service.domain.events.records import Entry
from service.domain.player.evolve import evolve
from service.domain.player.state import Player
from service.log.envelope import history_of


class HandIndex(Struct, frozen=True, array_like=True):
    """With its events, all that it takes to show a settled hand."""

    stack_before: int
    seqs: tuple[int, ...]


def commitment_field(commitment: str) -> str:
    """80 bits find the hand; whoever looks it up compares the whole commitment."""
    return commitment[:20]


def fold(keys: ShardKeys, player: Player, entries: Iterable[Entry]) -> tuple[Player, list[Command]]:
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
            field = commitment_field(hand.commitment)
            writes.append(("HSETNX", keys.commitments, field, f"{hand.number} {player.id}"))
        elif hand and isinstance(event, events.HandSettled):
            index = msgspec.msgpack.encode(HandIndex(hand.stack_before, hand.seqs))
            writes.append(("RPUSH", keys.hands(history), index))
    if hand := player.open_hand:
        writes.append(("ZADD", keys.open_hands, unix_time(hand.at), player.id))
    else:
        writes.append(("ZREM", keys.open_hands, player.id))
    writes.append(("HSET", keys.snapshots, history, msgspec.json.encode(player)))
    return player, writes
