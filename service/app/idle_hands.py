"""Cash out hands that their players have left. It is an ordinary command, so a race pays once."""

from datetime import timedelta

import structlog

from service.adapters.redis.indexes import idle_players
from service.app.casino import Casino
from service.clock import Instant, later, unix_time
from service.domain.player.commands import CashOut
from service.refusals import Conflict, Unavailable

ACTOR = "system:idle-hands"
_AT_ONCE = 50


def idle(casino: Casino) -> list[str]:
    """Some of the players whose hand is idle."""
    return untouched_since(casino, _cutoff(casino), _AT_ONCE)


def untouched_since(casino: Casino, cutoff: Instant, most: int) -> list[str]:
    """Some of the players whose open hand has had no move after `cutoff`."""
    return idle_players(casino.log.connection, casino.log.shards, unix_time(cutoff), most)


def cash_out_idle_hands(casino: Casino) -> None:
    for player_id in idle(casino):
        try:
            _cash_out(casino, player_id)
        except Conflict:
            continue  # the player moved first
        except Unavailable as error:
            structlog.get_logger().error("idle hand left open", player=player_id, detail=str(error))


def _cash_out(casino: Casino, player_id: str) -> None:
    hand = casino.players.get(player_id)[0].open_hand
    if hand and hand.at <= _cutoff(casino):
        casino.players.execute(player_id, CashOut(hand.number, hand.rows[-1].row), ACTOR)


def _cutoff(casino: Casino) -> Instant:
    return later(casino.clock(), -timedelta(seconds=casino.settings.idle_seconds))
