"""The archive: copy each durable event into the database, unless Redis and the database differ."""

from collections.abc import Sequence

from service.domain.events.batch import Batch
from service.log.checkpoints import Watermark
from service.log.envelope import distinguishing_text
from service.store.database import archive
from service.store.database.connection import Write
from service.store.log import Log
from service.store.redis.streams import lost


class Archiver:
    name = archive.NAME
    version = "1"
    tables = ()  # it never starts over: its rows may be the only copy of their events

    def __init__(self, log: Log) -> None:
        self._log = log

    def digest(self, batch: Batch) -> Sequence[Write]:
        """Archive the batch, if Redis and the database have the same event at the cursor."""
        log, shard, after = self._log, batch.shard, batch.after
        last_block = archive.last_block(log.database, shard, after)
        for position, kept in last_block[-1:]:
            found = log.streams.at([(shard, position)]).get((shard, position), kept)
            if found != kept:
                watermark = Watermark(shard, position, distinguishing_text(kept, found))
                log.watermarks.report(watermark)
                raise lost(watermark)
        return [archive.saved(shard, [*last_block, *batch.lines])]
