"""Suspend each account whose luck has set off an alarm, since its player may have a seed key.

The player's history says which alarms were dealt with, so this is safe to run again, in any worker.
"""

from datetime import timedelta

import structlog

from service.clock import Instant, day_of, later
from service.domain.events.declaration import Who
from service.domain.events.player import Suspended
from service.domain.markets import Selection
from service.domain.odds.alarms import Alarm
from service.play.players import Players
from service.projections import luck
from service.refusals import Conflict, Unavailable
from service.store.database.connection import Database

# An upgrade or a rebuild raises old alarms again. A player who still cheats soon raises a new one.
_OLDEST_ALARM = timedelta(hours=1)


def suspend_the_lucky(database: Database, players: Players, now: Instant) -> None:
    since = later(now, -_OLDEST_ALARM)
    days = [day_of(later(now, timedelta(days))) for days in (-1, 0, 1)]  # in any time zone
    for alarm in luck.alarms(database, Selection(), days):
        if alarm.player and alarm.at >= since and not alarm.kind.is_bad_luck:
            _suspend(players, alarm.player, alarm)


def _suspend(players: Players, player_id: str, alarm: Alarm) -> None:
    suspended = Suspended(f"Luck alarm `{alarm.kind}`. {alarm.detail}", alarm.hand)
    try:
        players.execute(player_id, suspended, Who.LUCK.value)
    except Conflict:
        pass  # the account is suspended or closed, or was reinstated since
    except Unavailable as error:
        structlog.get_logger().error("lucky player left in", player=player_id, detail=str(error))
