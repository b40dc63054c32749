"""Whether this process can serve: its shards and disk take writes, and its clock is right."""

from service.store.clock_guard import ClockGuard
from service.store.files.checkpoint_folder import CheckpointsUnusable
from service.store.log import Log

_READY_DRIFT_SECONDS = 2  # a server leaves its load balancer well before it has to refuse commands


def check_ready(log: Log, clock_guard: ClockGuard) -> None:
    log.check_not_behind()
    check_indexes(log)
    log.streams.check_writable(range(log.shards))
    if reason := log.watermarks.storage.why_unwritable():
        raise CheckpointsUnusable(reason)
    clock_guard.measure().check(_READY_DRIFT_SECONDS)


def check_indexes(log: Log) -> None:
    """Raise if a stream holds entries that its indexes lack, such as a foreign one."""
    shards = range(log.shards)
    # Read before the marks, so that an append in between cannot put `ends` ahead of them.
    ends = log.streams.highest_ids(shards)
    for shard, end, marks in zip(shards, ends, log.streams.marks(shards), strict=True):
        if (marks.size, 0) < end:
            raise log.streams.incomplete(shard)
