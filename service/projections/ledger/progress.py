"""How far the log's readers have come, and so what a report may speak for."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from service.adapters.log import Log
from service.clock import Instant, unix_time
from service.domain.events.records import decode
from service.domain.ledger.period import FIRST_DAY, Period, is_real, start_of
from service.log.envelope import CorruptLog
from service.projections.runner import cursors

PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class Lag:
    """Every event before `as_of` is counted. `lag` events are not, and have waited `seconds`."""

    lag: int
    as_of: Instant
    seconds: float

    def is_behind(self, period: Period) -> bool:
        """An event from before the period counts too: it moves the opening balance."""
        return self.seconds > PATIENCE_SECONDS and self.as_of < period.end


def progress(log: Log, reader: str, now: Instant) -> Lag:
    return progress_at(log, cursors(log, reader), now)


def progress_at(log: Log, done: Sequence[int], now: Instant) -> Lag:
    """Of a reader whose cursors are `done`."""
    lags = {
        shard: size - done[shard] for shard, size in enumerate(log.sizes()) if size > done[shard]
    }
    waiting = log.at([(shard, done[shard] + 1) for shard in lags])
    as_of = min([now, *map(_time_of, waiting)])
    return Lag(sum(lags.values()), as_of, round(unix_time(now) - unix_time(as_of), 3))


def slowest(readers: Iterable[Lag]) -> Lag:
    lags, times, waits = zip(*((r.lag, r.as_of, r.seconds) for r in readers), strict=True)
    return Lag(max(lags), min(times), max(waits))


def _time_of(raw: bytes | None) -> Instant:
    """An event whose time cannot be read may belong to any period."""
    with suppress(CorruptLog):
        if is_real(at := decode(raw or b"").at):
            return at
    return start_of(str(FIRST_DAY))
