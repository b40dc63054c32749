"""How far the projections have come, and so up to what time a report is complete."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from service.clock import Instant, is_real, unix_time
from service.domain.events.records import decode
from service.domain.ledger.period import FIRST_DAY, Period, start_of
from service.log.envelope import CorruptLog
from service.store.database.cursors import positions, read_cursors
from service.store.log import Log

PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class Lag:
    """How far a projection is behind: `events` from `as_of` on have waited up to `seconds`."""

    events: int
    as_of: Instant
    seconds: float

    def is_behind(self, period: Period) -> bool:
        """Whether events from before the period's end have long been waiting to be counted."""
        return self.seconds > PATIENCE_SECONDS and self.as_of < period.end


def lags(log: Log, projections: Iterable[str], now: Instant) -> dict[str, Lag]:
    """Each projection's lag, by name."""
    stored = sorted(read_cursors(log.database), key=lambda cursor: cursor.shard)
    done = {n: tuple(c.position for c in stored if c.projection == n) for n in projections}
    sizes = log.sizes()
    found = {each: lag_at(log, each, sizes, now) for each in set(done.values())}
    return {name: found[each] for name, each in done.items()}


def lag_of(log: Log, projection: str, now: Instant) -> Lag:
    return lag_at(log, positions(log.database, projection), log.sizes(), now)


def lag_at(log: Log, done: Sequence[int], sizes: Sequence[int], now: Instant) -> Lag:
    """How far behind a projection is, if its cursors stand at `done`."""
    short = {shard: size - done[shard] for shard, size in enumerate(sizes) if size > done[shard]}
    waiting = log.at([(shard, done[shard] + 1) for shard in short])
    as_of = min([now, *map(_time_of, waiting)])
    return Lag(sum(short.values()), as_of, round(unix_time(now) - unix_time(as_of), 3))


def slowest(some: Iterable[Lag]) -> Lag:
    events, times, waits = zip(*((lag.events, lag.as_of, lag.seconds) for lag in some), strict=True)
    return Lag(max(events), min(times), max(waits))


def _time_of(raw: bytes | None) -> Instant:
    """The event's time. If that cannot be read, the earliest: it may belong to any period."""
    with suppress(CorruptLog):
        if is_real(at := decode(raw or b"").at):
            return at
    return start_of(str(FIRST_DAY))
