"""Keep a wrong clock from dating events, ending exclusions or closing days.

A process's clock is compared with Redis's. On one machine the two jump together, so it is also
compared with when the casino was last in use. A check that passes holds for one second of this
clock, so the usual command makes no round trip for it, and a jump of any size is checked at once.
"""

from contextlib import suppress
from datetime import timedelta

from msgspec import Struct
from msgspec.structs import replace

from service.clock import Clock, Instant, later, unix_time
from service.domain.events.records import legible
from service.refusals import Unavailable
from service.store.log import Log
from service.store.redis.clock_key import create_clock_key, read_clock_key, record_use
from service.store.redis.connection import StoreUnavailable
from service.store.refusals import NoStore

MAX_DRIFT_SECONDS = 10
LONGEST_REST = timedelta(days=7)  # a running worker closes a day every day, which counts as use

_LONGEST_STEP_BACK = timedelta(minutes=1)
_GOOD_FOR = timedelta(seconds=1)
_RECORD_EVERY = timedelta(minutes=1)


class ClockDrift(Unavailable):
    """This server's clock is far from Redis's, or has leapt since the casino was last in use."""


class ClockComparison(Struct, frozen=True):
    """A reading of the clocks. `drift` is ours less Redis's in seconds, or None if unknown."""

    now: Instant
    drift: float | None
    last_use: Instant | None

    def why_refused(self, max_drift: float = MAX_DRIFT_SECONDS) -> str | None:
        """Why `now` may date no event, and what to do about it."""
        if self.drift and abs(self.drift) > max_drift:
            way = "ahead of" if self.drift > 0 else "behind"
            return (
                f"This server's clock is {abs(self.drift):,.1f} s {way} Redis's, and may differ by"
                f" {max_drift} s. Synchronise both with NTP."
            )
        use = self.last_use
        if use and not later(use, -_LONGEST_STEP_BACK) <= self.now <= later(use, LONGEST_REST):
            return (
                f"The clock says {self.now}, but the casino was last in use at {use}. If the clock"
                " is wrong, set it right. If it is right, run `fortunes-tower clock --accept`."
            )
        return None

    def check(self, max_drift: float = MAX_DRIFT_SECONDS) -> None:
        if reason := self.why_refused(max_drift):
            raise ClockDrift(reason)


class ClockGuard:
    """A Clock that raises ClockDrift rather than give a time that is in doubt.

    `reference` stands in for Redis's clock. A `trusted` clock is never checked.
    """

    def __init__(
        self, log: Log, clock: Clock, reference: Clock | None = None, trusted: bool = False
    ) -> None:
        self._log, self._clock, self._reference, self._trusted = log, clock, reference, trusted
        self._good = ("", "")  # from when to when
        self._recorded = ("", "")  # from this process's last record of use, until its next

    def __call__(self) -> Instant:
        now, (start, end) = self._clock(), self._good
        return now if self._trusted or start <= now <= end else self._checked()

    def read(self) -> ClockComparison:
        """Compare the clocks, and change nothing."""
        if self._trusted:
            return ClockComparison(self._clock(), 0, None)
        asked, (redis_time, last_use) = self._clock(), read_clock_key(self._log.connection)
        last_use, now = last_use or self._last_event(), self._clock()
        theirs = unix_time(self._reference()) if self._reference else redis_time
        # Redis read its clock between `asked` and `now`. Only a time outside that span is drift.
        drift = theirs and min(max(theirs, unix_time(asked)), unix_time(now)) - theirs
        return ClockComparison(now, drift, last_use)

    def measure(self) -> ClockComparison:
        """Compare the clocks, first making the key that tells Redis's if there is none."""
        if (clocks := self.read()).drift is not None:
            return clocks
        create_clock_key(self._log.connection)
        return self.read()

    def accept(self) -> ClockComparison:
        """Take the present time as right, however far it is from the last use."""
        record_use(self._log.connection, self.in_step())
        return self.read()

    def in_step(self) -> Instant:
        """The time, if it is near Redis's. For work that dates no event, and so is not a use."""
        clocks = self.measure()
        replace(clocks, last_use=None).check()
        return clocks.now

    def corrected(self) -> Instant:
        """The time by Redis's clock, for work that must go on whatever this clock says."""
        clocks = self.read()
        return later(clocks.now, -timedelta(seconds=clocks.drift or 0))

    def _checked(self) -> Instant:
        clocks = self.measure()
        clocks.check()
        now, (start, end) = clocks.now, self._recorded
        if not start <= now <= end:
            with suppress(StoreUnavailable):  # a Redis that is out of memory still serves reads
                record_use(self._log.connection, max(now, clocks.last_use or now))
                self._recorded = now, later(now, _RECORD_EVERY)
        self._good = later(now, -_GOOD_FOR), later(now, _GOOD_FOR)
        return now

    def _last_event(self) -> Instant | None:
        try:
            ends = [(shard, size) for shard, size in enumerate(self._log.sizes()) if size]
        except NoStore:
            return None
        records = (legible(raw) for raw in self._log.at(ends) if raw)
        return max((record.at for record in records if record), default=None)
