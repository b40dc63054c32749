"""Deposit and loss limits, counted over the brand's day, the week from Monday, and the month."""

from datetime import date, timedelta

from msgspec import Struct

from service.clock import Instant, day_of, later, midnight
from service.domain.events.player import LimitKind, LimitPeriod, LimitSet

_COOLING_OFF = timedelta(hours=24)


class PeriodSums(Struct, frozen=True, gc=False):
    """Sums over the day, week and month in which the day `on` lies."""

    on: str = "0001-01-01"
    day: int = 0
    week: int = 0
    month: int = 0

    def plus(self, amount: int, at: Instant, zone: str) -> "PeriodSums":
        sums = self._moved_to(day_of(at, zone))
        return PeriodSums(sums.on, sums.day + amount, sums.week + amount, sums.month + amount)

    def over(self, period: LimitPeriod, at: Instant, zone: str) -> int:
        total: int = getattr(self._moved_to(day_of(at, zone)), period)
        return total

    def _moved_to(self, day: str) -> "PeriodSums":
        if day == self.on:
            return self
        old, new = date.fromisoformat(self.on), date.fromisoformat(day)
        same_week = old.isocalendar()[:2] == new.isocalendar()[:2]
        same_month = (old.year, old.month) == (new.year, new.month)
        return PeriodSums(day, 0, self.week if same_week else 0, self.month if same_month else 0)


def end_of(period: LimitPeriod, at: Instant, zone: str) -> Instant:
    """The midnight at which the sum over this period next starts from nothing."""
    day = date.fromisoformat(day_of(at, zone))
    following = {
        LimitPeriod.DAY: day + timedelta(days=1),
        LimitPeriod.WEEK: day + timedelta(days=7 - day.weekday()),
        LimitPeriod.MONTH: (day.replace(day=1) + timedelta(days=31)).replace(day=1),
    }[period]
    return midnight(following, zone)


Limits = tuple[LimitSet, ...]


def in_force(limits: Limits, at: Instant) -> dict[tuple[LimitKind, LimitPeriod], LimitSet]:
    return {(limit.kind, limit.period): limit for limit in limits if limit.starts_at <= at}


def pending(limits: Limits, at: Instant) -> dict[tuple[LimitKind, LimitPeriod], LimitSet]:
    return {(limit.kind, limit.period): limit for limit in limits if limit.starts_at > at}


def with_limit(limits: Limits, new: LimitSet, at: Instant) -> Limits:
    """The limits with a new one, which replaces any change to it that was still waiting."""
    waiting = pending(limits, at)
    waiting.pop((new.kind, new.period), None)
    return (*in_force(limits, at).values(), *waiting.values(), new)


def start_of(
    limits: Limits, kind: LimitKind, period: LimitPeriod, amount: int | None, at: Instant
) -> Instant:
    """When a limit that is set now starts. A looser one waits."""
    current = in_force(limits, at).get((kind, period))
    if current is None or current.amount is None:
        return at
    return later(at, _COOLING_OFF) if amount is None or amount > current.amount else at
