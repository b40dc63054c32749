"""Cash out hands that their players have left. It is an ordinary command, so a race pays once."""

import random
from datetime import timedelta

import structlog

from service.casino import Casino
from service.clock import Instant, later, unix_time
from service.domain.player.commands import CashOut
from service.refusals import Conflict, Unavailable
from service.store.redis.indexes import idle_players

ACTOR = "system:idle-hands"
_MOST_OF_A_SHARD = 10_000


def untouched_since(casino: Casino, cutoff: Instant, most: int) -> list[str]:
    """Some of the players whose open hand has had no move after `cutoff`."""
    return idle_players(casino.log.connection, casino.log.shards, unix_time(cutoff), most)


def cash_out_idle_hands(casino: Casino) -> None:
    """The order is random, so that several workers seldom race for one hand."""
    players = untouched_since(casino, _cutoff(casino), _MOST_OF_A_SHARD)
    for player_id in random.sample(players, len(players)):
        try:
            _cash_out(casino, player_id)
        except Conflict:
            pass  # the player moved first
        except Unavailable as error:
            structlog.get_logger().error("idle hand left open", player=player_id, detail=str(error))


def _cash_out(casino: Casino, player_id: str) -> None:
    hand = casino.players.get(player_id)[0].open_hand
    if hand and hand.at <= _cutoff(casino):
        casino.players.execute(player_id, CashOut(hand.number, hand.rows[-1].row), ACTOR)


def _cutoff(casino: Casino) -> Instant:
    return later(casino.clock(), -timedelta(seconds=casino.shared.current().idle_seconds))
