"""The least that a server needs of a shard to run on it: no gaps, readable lines, whole chains.

No hand is judged here. A log with a wrong payout is sound, and is mended by a new event.
"""

from collections.abc import Iterable, Sequence
from itertools import chain

from msgspec import Struct

from service.domain.audit.faults import NONSENSE
from service.domain.events.records import read_entry
from service.domain.house.state import House, evolve
from service.domain.player.evolve import replay
from service.domain.player.state import Player
from service.log.envelope import (
    HOUSE,
    CorruptLog,
    Line,
    check_link,
    history_of,
    player_of,
    shard_of,
)


class Folded(Struct, frozen=True):
    """The state after a shard's first `size` events."""

    size: int = 0
    house_lines: Sequence[Line] = ()
    players: Sequence[tuple[Player, int]] = ()  # each with the position of their last event


NOTHING_FOLDED = Folded()


def replay_shard(
    lines: Iterable[Line], shard: int, shards: int, start: Folded = NOTHING_FOLDED
) -> Folded:
    """Fold `lines`, which follow the events of `start`. Raises CorruptLog at the first damage."""
    house, house_lines, position = House(), [], 0
    players = {history_of(player.id): (player, last) for player, last in start.players}
    numbered = chain(
        ((line[0], line) for line in start.house_lines), enumerate(lines, start.size + 1)
    )
    for position, (found, raw) in numbered:
        try:
            if found != position:
                raise CorruptLog("The event is missing.")
            entry = read_entry(position, raw)
            history = entry.record.history
            if history not in players and shard_of(history, shards) != shard:
                raise CorruptLog(f"{history} belongs in another shard.")
            if history == HOUSE:
                check_link(house.head, entry.record)
                house = evolve(house, entry)
                house_lines.append((position, raw))
            else:
                player, _ = players.get(history) or (Player(player_of(history) or history), 0)
                players[history] = replay(player, [entry]), position
        except (CorruptLog, *NONSENSE) as error:
            damage = CorruptLog(f"Shard {shard} is damaged at position {position}. {error}")
            damage.context = {"position": position}
            raise damage from None
    return Folded(max(position, start.size), house_lines, list(players.values()))
