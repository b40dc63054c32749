"""Events that workers have yet to index. Without them, a transfer or a round would look lost."""

from service.domain.events.player import BetRequested, Transfer
from service.domain.events.records import Record, legible
from service.domain.ledger.rounds import RoundEvent
from service.store.database import cursors, positions
from service.store.log import PAGE, Log

MOST_UNINDEXED = 200_000  # events read from the log for one statement
_MOVES_MONEY = Transfer | BetRequested | RoundEvent


def unindexed(log: Log, most: int = MOST_UNINDEXED) -> tuple[list[Record], list[int] | None]:
    """The money events that are not yet indexed, and None in place of the index's cursors.

    If they cannot all be read, it gives no events, and the cursors. Call it in the snapshot in
    which the index is read.
    """
    done, sizes = cursors.positions(log.database, positions.NAME), log.sizes()
    if sum(sizes) - sum(done) > most:
        return [], done
    found: list[Record] = []
    for shard, (cursor, size) in enumerate(zip(done, sizes, strict=True)):
        for after in range(cursor, size, PAGE):
            if len(lines := log.scan(shard, after)) < min(PAGE, size - after):
                return [], done  # some have left Redis since the snapshot began
            records = (legible(raw) for _, raw in lines)
            found += (each for each in records if each and isinstance(each.data, _MOVES_MONEY))
    return found, None
