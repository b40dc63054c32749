"""How long a player has been playing, for reality checks.

Play starts anew after a reality check, or after a gap (from one hand's end to the next bet) that
lasts a whole interval. A brand or a session may change the interval. So the player keeps each gap
that is longer than all later ones, which gives the start of play for any interval.
"""

from datetime import datetime, timedelta

from msgspec import Struct

from schemas.limits import MAX_REALITY_CHECK_MINUTES
from service.clock import Instant

# In minutes. A reality check, and the first bet of all, count as the end of a gap this long.
LONGEST_INTERVAL = MAX_REALITY_CHECK_MINUTES
_MINUTE = timedelta(minutes=1)


class Gap(Struct, frozen=True, array_like=True, gc=False):
    minutes: int
    ended_at: Instant


Gaps = tuple[Gap, ...]  # from the oldest and longest to the latest and shortest


def after_check(at: Instant) -> Gaps:
    return (Gap(LONGEST_INTERVAL, at),)


def after_bet(gaps: Gaps, last_played: Instant | None, at: Instant) -> Gaps:
    minutes = LONGEST_INTERVAL if last_played is None else minutes_between(last_played, at)
    if minutes < 1:
        return gaps
    latest = Gap(min(minutes, LONGEST_INTERVAL), at)
    return (*(each for each in gaps if each.minutes > latest.minutes), latest)


def playing_since(gaps: Gaps, interval: int) -> Instant:
    return max(each.ended_at for each in gaps if each.minutes >= interval)


def minutes_between(start: Instant, end: Instant) -> int:
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)) // _MINUTE
