"""Read the events that a restore or `refill` took out of the log. `archive` keeps them aside."""

from collections.abc import Iterator

from sqlalchemy import func, select, tuple_

from service.store.database.archive import DISPLACED
from service.store.database.connection import Database

_c = DISPLACED.c


def all_events(database: Database) -> Iterator[tuple[int, int, bytes]]:
    """The shard, position and bytes of each displaced event, in the order of its shard."""
    return (
        (row.shard, row.position, row.event) for page in database.pages(DISPLACED) for row in page
    )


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
