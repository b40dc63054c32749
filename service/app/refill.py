"""Make the database hold a given copy of the log. Events that this displaces are kept aside."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from msgspec.structs import replace

from service.adapters.database import archive, cursors
from service.adapters.database.archive import BLOCK
from service.adapters.database.identity import WrongDatabase, save_identity
from service.adapters.redis.bookmarks import claim_database
from service.adapters.refusals import DatabaseBehind
from service.app.casino import Casino
from service.app.database import create_tables, take_database
from service.domain.house.state import House
from service.log.checkpoints import Checkpoint, CheckpointSet, open_checkpoint
from service.log.envelope import CorruptLog, Line, leaf_hash
from service.log.merkle import Milestones

Lines = Callable[[int], Iterable[Line]]  # gives a shard's events, from its first

_PAGE = 64 * BLOCK


def refill(casino: Casino, export: Lines | None) -> int:
    """Make this the store's own database, and give it every event. Gives how many it lacked.

    Each event is taken from Redis if it is there, else from the `export`, else from the database.
    Nothing is changed unless the whole agrees with the checkpoints.
    """
    log, database = casino.log, casino.database
    database.stop_checking()
    create_tables(casino, replacing=True)
    house = casino.house.refresh().latest
    identity = take_database(casino, house)
    if identity.epoch > house.epoch:
        raise WrongDatabase("The database is of a later epoch than Redis. Run `restore` again.")
    log.check_not_behind()
    signed = _latest_checkpoints(casino, house)
    keys = house.verifier_keys
    for item in signed.items:
        _check_signed(_whole_shard(casino, item.shard, export), open_checkpoint(item.note, keys))
    claim_database(log.connection, identity.id, replace=True)
    added, outdated = 0, identity.epoch < house.epoch
    for shard in range(house.shards):
        lines = _whole_shard(casino, shard, export)
        added += store_shard(casino, shard, lines, house.epoch, ends_there=outdated)
    database.write([save_identity(replace(take_database(casino, house), epoch=house.epoch))])
    with log.watermarks.storage.locked():
        if signed.reach > log.watermarks.storage.read().reach:
            log.watermarks.storage.save(signed)
    return added


def archived_lines(casino: Casino, shard: int, after: int = 0) -> Iterator[Line]:
    """The database's copy of a shard, after the position `after`."""
    while lines := archive.lines_between(casino.database, shard, after + 1, after + _PAGE):
        yield from lines
        after = lines[-1][0]


def store_shard(
    casino: Casino, shard: int, lines: Iterable[Line], epoch: int, ends_there: bool
) -> int:
    """Put `lines`, a whole shard, in the database, and give how many of them it lacked.

    With `ends_there`, any later events of the database's are displaced too. Each page is one
    transaction, so after an interruption this can simply run again.
    """
    database, size, added = casino.database, 0, 0
    for page in pages_of(lines):
        size = page[-1][0]
        with database.transaction():
            cursors.hold(database, archive.NAME, shard)
            kept = _readable(casino, shard, page[0][0], size)
            if new := [(position, raw) for position, raw in page if kept.get(position) != raw]:
                _displace(casino, shard, epoch, [(n, kept[n]) for n, _ in new if n in kept])
                reach = max(size, cursors.positions(database, archive.NAME)[shard])
                database.write(
                    [archive.saved(shard, page), cursors.placed(archive.NAME, {shard: reach})]
                )
                added += len(new)
    if ends_there:
        _end_at(casino, shard, size, epoch)
    return added


def pages_of(lines: Iterable[Line]) -> Iterator[list[Line]]:
    rest = iter(lines)
    return iter(lambda: list(islice(rest, _PAGE)), [])


def _end_at(casino: Casino, shard: int, size: int, epoch: int) -> None:
    database = casino.database
    with database.transaction():
        end = cursors.hold(database, archive.NAME, shard)
        for first in range(size + 1, end + 1, _PAGE):
            later = _readable(casino, shard, first, first + _PAGE - 1)
            _displace(casino, shard, epoch, list(later.items()))
        database.write(
            [*archive.cut(database, shard, size), cursors.placed(archive.NAME, {shard: size})]
        )


def _displace(casino: Casino, shard: int, epoch: int, lines: list[Line]) -> None:
    """The shard's read models start over, since they may hold results of these events."""
    if lines:
        aside = archive.kept_aside(shard, epoch, lines)
        casino.database.write([aside, *casino.runner.starting_over([shard])])


def _readable(casino: Casino, shard: int, first: int, last: int) -> dict[int, bytes]:
    with suppress(CorruptLog):
        return dict(archive.lines_between(casino.database, shard, first, last))
    return {}  # a damaged block holds nothing to keep


def _whole_shard(casino: Casino, shard: int, export: Lines | None) -> Iterator[Line]:
    log, size = casino.log, 0
    trimmed = max(log.streams.first_position(shard) - 1, 0)
    for size, raw in islice(export(shard) if export else (), trimmed):
        yield size, raw
    end = log.streams.marks([shard])[0].size
    for position, raw in chain.from_iterable(log.pages(shard, size)):
        if position != size + 1:
            raise DatabaseBehind(shard, size + 1)
        if 0 < end < position:
            return
        yield (size := position), raw
    if size < trimmed:
        raise DatabaseBehind(shard, size + 1)


def _latest_checkpoints(casino: Casino, house: House) -> CheckpointSet:
    latest = casino.checkpoints.latest()
    own = (latest.store, latest.epoch) == (house.store, house.epoch)
    return latest if own else CheckpointSet(house.store, house.epoch)


def _check_signed(lines: Iterable[Line], checkpoint: Checkpoint) -> None:
    tree = Milestones([checkpoint.size])
    for page in pages_of(lines):
        tree.extend([leaf_hash(raw) for _, raw in page])
    if tree.roots.get(checkpoint.size) != checkpoint.root:
        raise CorruptLog(
            f"These are not the events that the checkpoint of shard {checkpoint.shard} signs."
            " Give `refill` an export of this store's present epoch."
        )
