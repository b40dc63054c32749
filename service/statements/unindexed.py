"""Events that workers have yet to index. Without them, a transfer or a round would look lost."""

from typing import Any

from service.domain.events.records import Record, legible
from service.store.log import PAGE, Log

MOST_UNCOUNTED = 200_000  # events read from the log for one statement


def unindexed(log: Log, done: list[int], kinds: Any) -> list[Record] | None:
    """The events of these kinds past the cursors `done`, or None if there are too many to read."""
    sizes = log.sizes()
    if sum(sizes) - sum(done) > MOST_UNCOUNTED:
        return None
    records = (
        legible(raw)
        for shard, (cursor, size) in enumerate(zip(done, sizes, strict=True))
        for after in range(cursor, size, PAGE)
        for _, raw in log.scan(shard, after)
    )
    return [record for record in filter(None, records) if isinstance(record.data, kinds)]
