"""The least that a shard must be for a server to run on it: whole, readable and chained.

This judges no hand. A log with a wrong payout is sound, and is mended by a new event.
"""

from collections.abc import Iterable

from service.domain.audit.faults import NONSENSE
from service.domain.events.records import read_entry
from service.domain.house.state import House, evolve
from service.domain.player.evolve import replay
from service.domain.player.state import Player
from service.log.envelope import HOUSE, CorruptLog, Line, check_link, player_of, shard_of


def replay_shard(lines: Iterable[Line], shard: int, shards: int) -> tuple[House, list[Player]]:
    """The house, if it is in this shard, and the players. Raises CorruptLog at the first damage."""
    house = House()
    players: dict[str, Player] = {}
    for position, (found, raw) in enumerate(lines, 1):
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
            else:
                player = players.get(history) or Player(player_of(history) or history)
                players[history] = replay(player, [entry])
        except (CorruptLog, *NONSENSE) as error:
            raise CorruptLog(f"Shard {shard} is damaged at position {position}. {error}") from None
    return house, list(players.values())
