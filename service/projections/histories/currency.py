"""The store's currency, as a table of one row, so that the analysts' views can name it."""

from collections.abc import Iterable

from sqlalchemy import Integer

from service.domain.events.house import StoreCreated
from service.domain.events.records import Entry
from service.store.database.connection import Upsert, Write
from service.store.database.schema import Name, column, sharded_table

TABLE = sharded_table("store_currency", column("currency", Name), column("decimals", Integer))


def saved(shard: int, entries: Iterable[Entry]) -> Write:
    """The write that stores the currency, which only the log's first event gives."""
    rows = [
        {"shard": shard, "currency": created.currency, "decimals": created.decimals}
        for entry in entries
        if (shard, entry.position) == (0, 1)
        and isinstance(created := entry.record.data, StoreCreated)
    ]
    return Upsert(TABLE, rows)
