"""The rules that compare one history's times with another's.

Different machines write them, and a process learns of a change to the house a moment late, so each
rule grants an allowance. These rules alone give `wrong_time`, which never stops a restore.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from math import inf
from typing import Any

from msgspec import Struct

from service.clock import Instant, later, midnight, unix_time
from service.domain.audit.faults import Fault, FaultKind, NotInHouse, Objection, fault_at
from service.domain.audit.rules.authority import KeySpans, TimeInUse
from service.domain.brands import MAIN, UTC
from service.domain.events import player as events
from service.domain.events.declaration import Who
from service.domain.events.house import DayClosed, LogRestored
from service.domain.events.records import Entry, Record
from service.domain.game.tower import Outcome
from service.domain.house.timeline import Timeline
from service.domain.player.state import Player

CLOCK_ALLOWANCE = 60  # seconds
_NEVER = "9999-12-31T23:59:59.999Z"
_TO_THE_SECOND = len("2026-03-04T12:00:00")


class Reached(Struct, gc=False):
    """How far a shard is checked, and the time that its events so far have reached."""

    position: int = 0
    time: float = 0


class Clocks(Struct, frozen=True):
    """What times are judged by."""

    now: Instant | None = None  # the auditor's own time; without it, no event is in the future
    allowance: int = CLOCK_ALLOWANCE  # seconds by which two clocks may differ


class Timing:
    """Checks the times in one shard: their order in `follow`, and each command's in `check`.

    A time past the `horizon` is in the future, so later events may be dated before it.
    """

    def __init__(
        self, house: Timeline, keys: KeySpans, shard: int, clocks: Clocks, reached: Reached
    ) -> None:
        self._house, self._keys, self._shard, self._reached = house, keys, shard, reached
        self._allowance, self._retired = clocks.allowance, dict(house.latest.retired)
        self.horizon = later(clocks.now, timedelta(0, clocks.allowance)) if clocks.now else _NEVER
        horizon = unix_time(self.horizon)
        ahead = (mark for mark in self._marks_ahead() if mark[1] <= horizon)
        self._marks: list[tuple[float, float]] = [(inf, 0), *sorted(ahead, reverse=True)]
        self._rules: dict[type, Callable[[Any, Player, float], None]] = {
            events.BetPlaced: self._check_deadline,
            events.AccountOpened: self._check_id_was_free,
            events.Withdrawn: self._check_not_held,
            events.SeedCommitted: self.check_seed_key,
            events.BetFailed: self.check_seed_key,
            DayClosed: self._check_day_has_ended,
        }

    def follow(self, entries: Iterable[Entry]) -> Iterator[Fault]:
        """Check that the shard's next events are dated in the order in which they were written.

        For speed, an event in the same second as the one before it is skipped.
        """
        reached, marks, second = self._reached, self._marks, "none"
        allowance = self._allowance if self._house.entries else inf  # one history is no whole shard
        for entry in entries:
            record = entry.record
            reached.position = entry.position
            while marks[-1][0] < entry.position:
                reached.time, second = max(reached.time, marks.pop()[1]), "none"
            if record.at.startswith(second):
                continue
            try:
                time = unix_time(record.at)
            except ValueError:
                detail = f"There is no such time as {record.at}."
                yield fault_at(FaultKind.ILLEGAL_EVENT, detail, self._shard, entry)
                continue
            if record.actor == Who.DEMO:
                continue
            second, behind = record.at[:_TO_THE_SECOND], reached.time - time
            if behind > allowance:
                detail = f"The event is dated {_lapse(behind)} before an earlier one of its shard."
                yield fault_at(FaultKind.WRONG_TIME, detail, self._shard, entry)
            # After a jump back, go on from the new time, so that one jump makes one fault.
            if behind > allowance or (behind < 0 and record.at <= self.horizon):
                reached.time = time

    def check(self, player: Player, record: Record) -> None:
        """Check the time of a command's first event. `player` is their state before it."""
        event, key = record.data, self._keys.staff.get(record.actor)
        house_seq, rule = getattr(event, "house_seq", None), self._rules.get(type(event))
        retirement = self._retired.get(player.seed.key) if player.seed else None
        if not (key or house_seq or retirement or rule):
            return
        time = unix_time(record.at)
        if key:
            self._check_span(key, time, f"The key {record.actor}", "issued", "revoked or expired")
        if house_seq:
            self._check_house_seq(house_seq, time)
        if retirement:
            self._check_retirement(record, time - self._keys.times[retirement.seq - 1])
        if rule:
            rule(event, player, time)

    def check_seed_key(
        self, event: events.SeedCommitted | events.BetFailed, _player: Player, time: float
    ) -> None:
        """Only the newest key serves new commitments. An older one may have leaked."""
        span = self._keys.seed_keys.get(event.key)
        if span and not span.start <= time <= span.end:
            self._check_span(span, time, f"The seed key {event.key}", "added", "replaced")

    def lost_from(self, entry: Entry) -> int | None:
        """The seq of a restore that may have lost house events which `entry` relied on.

        A restore can keep the end of another shard, and yet lose the end of the house's.
        """
        for seq, each in enumerate(self._house.entries if self._shard else (), 1):
            restore = each.record.data
            if isinstance(restore, LogRestored) and entry.position <= _size_in(
                restore, self._shard
            ):
                since = self._keys.times[seq - 2] - self._allowance
                return seq if unix_time(entry.record.at) >= since else None
        return None

    def _check_house_seq(self, house_seq: int, time: float) -> None:
        times = self._keys.times
        if house_seq < len(times) and (late := time - times[house_seq]) > self._allowance:
            missed = self._house.entries[house_seq].record.type
            raise _wrong(
                f"house_seq {house_seq} is stale: it ignores the house's {missed}"
                f" of {_lapse(late)} before."
            )
        if house_seq <= len(times) and (early := times[house_seq - 1] - time) > self._allowance:
            raise _wrong(f"house_seq {house_seq} names an event of {_lapse(early)} later.")

    def _check_id_was_free(self, opened: events.AccountOpened, player: Player, time: float) -> None:
        """Check that the main brand did not open an id that another brand owned by then."""
        brand, colon, _ = player.id.partition(":")
        if colon and not opened.house_seq and brand != MAIN and brand in self._house.latest.brands:
            late = time - unix_time(self._house.gained_at(brand))
            if late > self._allowance:
                raise _wrong(f"{MAIN} opens an id of {brand}, {_lapse(late)} after that was added.")

    def _check_retirement(self, record: Record, since: float) -> None:
        """Once a key is retired every hand under it is void, not only those that would win."""
        event = record.data
        if isinstance(event, events.RowDealt | events.CashedOut) and since > self._allowance:
            raise _wrong(f"The hand is played on {_lapse(since)} after its seed key was retired.")
        voids = isinstance(event, events.HandSettled) and event.outcome is Outcome.VOID
        if (voids or record.actor == Who.RETIRE_SEEDS) and -since > self._allowance:
            detail = f"The seed is given up {_lapse(-since)} before its key was retired."
            raise NotInHouse(FaultKind.WRONG_TIME, detail)

    def _check_span(self, span: TimeInUse, time: float, key: str, start: str, end: str) -> None:
        if (early := span.start - time) > self._allowance:
            detail = f"{key} is used {_lapse(early)} before it was {start}."
            raise NotInHouse(FaultKind.WRONG_TIME, detail)
        if (late := time - span.end) > self._allowance:
            raise _wrong(f"{key} is used {_lapse(late)} after it was {end}.")

    def _check_deadline(self, _bet: events.BetPlaced, player: Player, time: float) -> None:
        """The house can foresee a requested bet's cards, so it may not wait and choose later."""
        request = player.wallet and player.wallet.request
        if request and (late := time - unix_time(request.deadline)) > self._allowance:
            raise _wrong(f"The bet is placed {_lapse(late)} after its request's deadline.")

    def _check_day_has_ended(self, closed: DayClosed, _house: Player, time: float) -> None:
        if time < self._end_of(closed) - self._allowance:
            raise _wrong(f"The day {closed.day} is closed before it has ended.")

    def _check_not_held(self, _event: events.Withdrawn, _player: Player, time: float) -> None:
        first = bisect_left(self._keys.times, time - self._allowance)
        last = bisect_right(self._keys.times, time + self._allowance)
        if all(house.held for house in self._house.states[first : max(first, last) + 1]):
            detail = "The withdrawal is paid while a restore held all withdrawals."
            raise NotInHouse(FaultKind.WRONG_TIME, detail)

    def _marks_ahead(self) -> Iterator[tuple[int, float]]:
        """Pairs of a size and a time, from the house: events past that size follow that time."""
        for entry, time in zip(self._house.entries, self._keys.times, strict=True):
            if not isinstance(event := entry.record.data, LogRestored | DayClosed):
                continue
            if (size := _size_in(event, self._shard)) >= self._reached.position:
                with suppress(ValueError, OverflowError):
                    ended = self._end_of(event) if isinstance(event, DayClosed) else time
                    yield size, min(time, ended)

    def _end_of(self, closed: DayClosed) -> float:
        """When the day ended in its brand's time zone. An unknown brand is a fault of its own."""
        brand = self._house.latest.brands.get(closed.brand)
        following = date.fromisoformat(closed.day) + timedelta(days=1)
        return unix_time(midnight(following, brand.time_zone if brand else UTC))


def _size_in(event: DayClosed | LogRestored, shard: int) -> int:
    return event.sizes[shard] if shard < len(event.sizes) else 0


def _lapse(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def _wrong(detail: str) -> Objection:
    return Objection(FaultKind.WRONG_TIME, detail)
