"""A copy of each event in which the wallet answered after ops had settled by other means."""

from collections.abc import Iterable

from sqlalchemy import BigInteger, LargeBinary

from service.domain.events.records import Entry, Record, decode
from service.store.database.connection import Database, Upsert, Write
from service.store.database.schema import column, key, sharded_table

TABLE = sharded_table(
    "late_wallet_answers", key("position", BigInteger), column("event", LargeBinary)
)


def saved(shard: int, entries: Iterable[Entry]) -> Write:
    rows = [{"shard": shard, "position": each.position, "event": each.raw} for each in entries]
    return Upsert(TABLE, rows)


def read_late_answers(database: Database) -> list[Record]:
    return [decode(row.event) for row in database.find(TABLE)]
