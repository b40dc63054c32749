"""Cash out hands that their players have left. It is an ordinary command, so a race pays once."""

import random

from service.clock import Instant, unix_time
from service.domain.events.declaration import Who
from service.domain.player.commands import CashOut
from service.play.players import Players, one_of_many
from service.store.log import Log
from service.store.redis.indexes import idle_players

_MOST_OF_A_SHARD = 10_000


def untouched_since(log: Log, cutoff: Instant, most: int) -> list[str]:
    """Some of the players whose open hand has had no move after `cutoff`."""
    return idle_players(log.connection, log.shards, unix_time(cutoff), most)


def cash_out_idle_hands(log: Log, players: Players, cutoff: Instant) -> None:
    """Cash out the hands with no move after `cutoff`, in random order so workers seldom race."""
    idle = untouched_since(log, cutoff, _MOST_OF_A_SHARD)
    for player_id in random.sample(idle, len(idle)):
        with one_of_many(player_id, "idle hand left open"):
            hand = players.get(player_id)[0].open_hand
            if hand and hand.at <= cutoff:
                cash_out = CashOut(hand.number, hand.rows[-1].row)
                if players.execute(player_id, cash_out, Who.IDLE_HANDS.value).player.wallet:
                    # No request will make the first call for the credit, so it is due at once.
                    log.deliveries.set_next_try(player_id, 0)
