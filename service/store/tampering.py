"""Tell ops that someone has written to Redis: in this process's log, and as a finding."""

from contextlib import suppress

import structlog

from service.domain.audit.faults import Fault, FaultKind
from service.log.envelope import player_of
from service.refusals import Unavailable
from service.store.database import findings
from service.store.log import Log


def report(log: Log, history: str, what: str) -> None:
    """Log the tampering, and record it as a finding unless the database is away."""
    shard, detail = log.keys(history).shard, f"Someone has written to {history}. {what}"
    structlog.get_logger().error("Redis was tampered with", detail=detail)
    (position,) = log.streams.last_positions([shard])
    fault = Fault(FaultKind.TAMPERED, detail, shard, position, player_of(history))
    with suppress(Unavailable):
        log.database.write([findings.recorded(shard, [fault])])


def hold_rolled_back(log: Log, history: str) -> None:
    """Stop a history whose older state was put back in Redis, since a command would fork it."""
    shard = log.keys(history).shard
    if (shard, history) not in log.watermarks.holds:
        log.watermarks.hold(shard, history)
        report(log, history, "An older state was put back. It takes no command until `rebuild`.")
