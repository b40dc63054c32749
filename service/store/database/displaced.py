"""Read the events that a restore or `refill` took out of the log. `archive` keeps them aside."""

from collections.abc import Iterator

from sqlalchemy import func, select, tuple_

from service.store.database.archive import DISPLACED
from service.store.database.connection import Database

_PAGE = 1000
_c = DISPLACED.c
_ORDER = (_c.shard, _c.epoch, _c.position)


def all_events(database: Database) -> Iterator[tuple[int, int, bytes]]:
    """The shard, position and bytes of each, in the order that their shards had them."""
    first = query = select(*_ORDER, _c.event).order_by(*_ORDER).limit(_PAGE)
    while rows := database.read(query):
        yield from ((shard, position, event) for shard, _, position, event in rows)
        query = first.where(tuple_(*_ORDER) > tuple(rows[-1][:3]))


def as_in_epoch(database: Database, epoch: int, places: list[tuple[int, int]]) -> dict[int, bytes]:
    """The event that lay at each shard's place in `epoch`, if a later restore displaced it."""
    query = select(_c.shard, _c.event).where(
        _c.epoch > epoch, tuple_(_c.shard, _c.position).in_(places)
    )
    return dict(database.read(query.order_by(_c.epoch.desc())))  # so that the earliest is kept


def first_after_epoch(database: Database, epoch: int) -> dict[int, int]:
    """Each shard's first position that a restore has displaced since `epoch`."""
    query = select(_c.shard, func.min(_c.position)).where(_c.epoch > epoch).group_by(_c.shard)
    return dict(database.read(query))
