"""The rules that compare one history's times with another's.

Different machines write them, and a process learns of a change to the house a moment late, so each
rule grants an allowance. These rules alone give `wrong_time`, which never stops a restore.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from math import inf

from msgspec import Struct

from service.clock import Instant, midnight, unix_time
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
from service.log.envelope import PLAYER

CLOCK_ALLOWANCE = 60  # seconds
_DAY = timedelta(days=1)
_TO_THE_SECOND = len("2026-03-04T12:00:00")


class Reached(Struct, gc=False):
    """How far a shard is checked, and the time that its events so far have reached."""

    position: int = 0
    time: float = 0


class ShardTime:
    """A shard's events are in the order in which they were written, so their times must be too.

    A time past the `horizon` is in the future. Later events are not held to it.
    """

    def __init__(
        self,
        house: Timeline,
        keys: KeySpans,
        shard: int,
        reached: Reached,
        allowance: int,
        horizon: float,
    ) -> None:
        self._shard, self._reached, self._horizon = shard, reached, horizon
        self._allowance = allowance if house.entries else inf  # one history is no whole shard
        marks = (mark for mark in _marks(house, keys, shard) if mark[1] <= horizon)
        ahead = sorted((mark for mark in marks if mark[0] >= reached.position), reverse=True)
        self._marks: list[tuple[float, float]] = [(inf, 0), *ahead]

    def follow(self, entries: Iterable[Entry]) -> Iterator[Fault]:
        """An event in the same second as the one before it needs no look, which saves time."""
        reached, marks, second = self._reached, self._marks, "none"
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
            if behind > self._allowance:
                detail = f"The event is dated {lapse(behind)} before an earlier one of its shard."
                yield fault_at(FaultKind.WRONG_TIME, detail, self._shard, entry)
            # After a jump back, go on from the new time, so that one jump makes one fault.
            if behind > self._allowance or (behind < 0 and time <= self._horizon):
                reached.time = time


def size_in(event: DayClosed | LogRestored, shard: int) -> int:
    return event.sizes[shard] if shard < len(event.sizes) else 0


def end_of_day(closed: DayClosed, house: Timeline) -> float:
    """When the day ended in its brand's time zone. An unknown brand is a fault of its own."""
    brand, following = house.latest.brands.get(closed.brand), date.fromisoformat(closed.day) + _DAY
    return unix_time(midnight(following, brand.time_zone if brand else UTC))


def lapse(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def _marks(house: Timeline, keys: KeySpans, shard: int) -> Iterator[tuple[int, float]]:
    """Sizes of the shard that the house recorded, each with a time that later events follow."""
    for entry, time in zip(house.entries, keys.times, strict=True):
        event = entry.record.data
        if isinstance(event, LogRestored):
            yield size_in(event, shard), time
        elif isinstance(event, DayClosed):
            with suppress(ValueError, OverflowError):
                yield size_in(event, shard), min(time, end_of_day(event, house))


class Clocks(Struct, frozen=True):
    """`allowance` is in seconds. Without the auditor's own time, `now`, no event is too late."""

    now: Instant | None = None
    allowance: int = CLOCK_ALLOWANCE


class Timing:
    """`follow` needs a shard's events in order. The other rules take a history at a time."""

    def __init__(
        self, house: Timeline, keys: KeySpans, shard: int, clocks: Clocks, reached: Reached
    ) -> None:
        self._house, self._keys, self._shard = house, keys, shard
        self._allowance, self._retired = clocks.allowance, house.latest.retired
        self.horizon = unix_time(clocks.now) + clocks.allowance if clocks.now else inf
        self.follow = ShardTime(house, keys, shard, reached, self._allowance, self.horizon).follow

    def check(self, player: Player, record: Record, time: float) -> None:
        """Check the `time` of a command's first event. `player` is their state before it."""
        event, seed = record.data, player.seed
        if key := self._keys.staff.get(record.actor):
            self._check_span(key, time, f"The key {record.actor}", "issued", "revoked or expired")
        if house_seq := getattr(event, "house_seq", None):
            self._check_house_seq(house_seq, time)
        if seed and seed.key in self._retired:
            self._check_retirement(record, time - self._keys.times[self._retired[seed.key].seq - 1])
        if isinstance(event, events.BetPlaced) and player.wallet and player.wallet.request:
            self._check_deadline(time - unix_time(player.wallet.request.deadline))
        elif isinstance(event, events.AccountOpened) and not event.house_seq:
            self._check_id_was_free(record.history.removeprefix(PLAYER), time)
        elif isinstance(event, events.Withdrawn):
            self._check_not_held(time)
        elif (
            isinstance(event, DayClosed) and time < end_of_day(event, self._house) - self._allowance
        ):
            raise _wrong(f"The day {event.day} is closed before it has ended.")
        elif isinstance(event, (events.SeedCommitted, events.BetFailed)):
            self.check_seed_key(event.key, time)

    def check_seed_key(self, key: str, time: float) -> None:
        """Only the newest key serves new commitments. An older one may have leaked."""
        span = self._keys.seed_keys.get(key)
        if span and not span.start <= time <= span.end:
            self._check_span(span, time, f"The seed key {key}", "added", "replaced")

    def lost_from(self, entry: Entry) -> int | None:
        """The seq of a restore that may have lost house events which `entry` relied on.

        A restore can keep the end of another shard, and yet lose the end of the house's.
        """
        for seq, each in enumerate(self._house.entries if self._shard else (), 1):
            restore = each.record.data
            if isinstance(restore, LogRestored) and entry.position <= size_in(restore, self._shard):
                since = self._keys.times[seq - 2] - self._allowance
                return seq if unix_time(entry.record.at) >= since else None
        return None

    def _check_house_seq(self, house_seq: int, time: float) -> None:
        times = self._keys.times
        if house_seq < len(times) and (late := time - times[house_seq]) > self._allowance:
            missed = self._house.entries[house_seq].record.type
            raise _wrong(
                f"house_seq {house_seq} is stale: it ignores the house's {missed}"
                f" of {lapse(late)} before."
            )
        if house_seq <= len(times) and (early := times[house_seq - 1] - time) > self._allowance:
            raise _wrong(f"house_seq {house_seq} names an event of {lapse(early)} later.")

    def _check_id_was_free(self, player_id: str, time: float) -> None:
        """An account that names no `house_seq` is main's, and only its time shows what it knew."""
        brand, colon, _ = player_id.partition(":")
        if colon and brand != MAIN and brand in self._house.latest.brands:
            late = time - unix_time(self._house.gained_at(brand))
            if late > self._allowance:
                raise _wrong(f"{MAIN} opens an id of {brand}, {lapse(late)} after that was added.")

    def _check_retirement(self, record: Record, since: float) -> None:
        """Once a key is retired every hand under it is void, not only those that would win."""
        event = record.data
        if isinstance(event, events.RowDealt | events.CashedOut) and since > self._allowance:
            raise _wrong(f"The hand is played on {lapse(since)} after its seed key was retired.")
        voids = isinstance(event, events.HandSettled) and event.outcome is Outcome.VOID
        if (voids or record.actor == Who.RETIRE_SEEDS) and -since > self._allowance:
            detail = f"The seed is given up {lapse(-since)} before its key was retired."
            raise NotInHouse(FaultKind.WRONG_TIME, detail)

    def _check_span(self, span: TimeInUse, time: float, key: str, start: str, end: str) -> None:
        if (early := span.start - time) > self._allowance:
            detail = f"{key} is used {lapse(early)} before it was {start}."
            raise NotInHouse(FaultKind.WRONG_TIME, detail)
        if (late := time - span.end) > self._allowance:
            raise _wrong(f"{key} is used {lapse(late)} after it was {end}.")

    def _check_deadline(self, late: float) -> None:
        """The house knows the cards by then, so it may not keep a bet waiting and choose later."""
        if late > self._allowance:
            raise _wrong(f"The bet is placed {lapse(late)} after its request's deadline.")

    def _check_not_held(self, time: float) -> None:
        first = bisect_left(self._keys.times, time - self._allowance)
        last = bisect_right(self._keys.times, time + self._allowance)
        if all(house.held for house in self._house.states[first : max(first, last) + 1]):
            detail = "The withdrawal is paid while a restore held all withdrawals."
            raise NotInHouse(FaultKind.WRONG_TIME, detail)


def _wrong(detail: str) -> Objection:
    return Objection(FaultKind.WRONG_TIME, detail)
