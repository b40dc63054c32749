"""Suspend each account whose luck has set off an alarm, since its player may have a seed key.

The player's history says which alarms were dealt with, so this is safe to run again, in any worker.
"""

from datetime import timedelta

from service.clock import Instant, day_of, later
from service.domain.events.declaration import Who
from service.domain.events.player import Suspended
from service.domain.markets import Selection
from service.play.players import Players, one_of_many
from service.projections.verifier import luck
from service.store.database.connection import Database

# An upgrade or a rebuild raises old alarms again. A player who still cheats soon raises a new one.
_OLDEST_ALARM = timedelta(hours=1)


def suspend_the_lucky(database: Database, players: Players, now: Instant) -> None:
    since = later(now, -_OLDEST_ALARM)
    days = [day_of(later(now, timedelta(days))) for days in (-1, 0, 1)]  # in any time zone
    for alarm in luck.alarms(database, Selection(), days):
        if alarm.player and alarm.at >= since and not alarm.kind.is_bad_luck:
            suspended = Suspended(f"Luck alarm `{alarm.kind}`. {alarm.detail}", alarm.hand)
            # This is refused if the account is suspended or closed, or was reinstated since.
            with one_of_many(alarm.player, "lucky player left in"):
                players.execute(alarm.player, suspended, Who.LUCK.value)
