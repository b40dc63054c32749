"""Make the database hold a given copy of the log. Events that this displaces are kept aside."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from msgspec.structs import replace

from service.adapters.database import archive, cursors
from service.adapters.database.archive import BLOCK
from service.adapters.database.identity import WrongDatabase, save_identity
from service.adapters.redis.bookmarks import claim_database
from service.adapters.refusals import DatabaseBehind, LogBehind
from service.app.casino import Casino
from service.app.database import create_tables, read_house, take_database
from service.app.verify.house_lines import may_be_house, piece_together
from service.domain.events.records import legible
from service.domain.house.state import House
from service.log.checkpoints import Checkpoint, CheckpointSet, open_checkpoint
from service.log.envelope import CorruptLog, Line, leaf_hash
from service.log.merkle import Milestones
from service.refusals import Conflict

Lines = Callable[[int], Iterable[Line]]  # gives a shard's events, from its first

_PAGE = 64 * BLOCK


def refill(casino: Casino, export: Lines | None) -> int:
    """Make this the store's own database, and give it every event. Gives how many it lacked.

    Each event is taken from Redis if it is there, else from the `export`, else from the database.
    Nothing is changed unless the whole agrees with the checkpoints.
    """
    log, database = casino.log, casino.database
    if restore_marker(casino).exists() and log.streams.marks([0])[0].size < 0:
        raise Conflict("A `restore` was stopped half way. Run it again, on an empty Redis.")
    database.stop_checking()
    create_tables(casino, replacing=True)
    house = read_house(casino, _whole_shard(casino, 0, export))
    identity = take_database(casino, house)
    if identity.epoch > house.epoch:
        raise WrongDatabase("The database is of a later epoch than Redis. Run `restore` again.")
    log.check_not_behind()
    if export:
        _check_has_exported(casino, house, export)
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


def restore_marker(casino: Casino) -> Path:
    """The file that says which log a restore is loading, so that an interrupted one can resume."""
    return casino.settings.data_dir / "restoring"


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
            # A block is stored whole, so the last one keeps any events that follow the page.
            kept = _readable(casino, shard, page[0][0], size + -size % BLOCK)
            blocks = [*page, *(line for line in kept.items() if line[0] > size)]
            if new := [(position, raw) for position, raw in page if kept.get(position) != raw]:
                _displace(casino, shard, epoch, [(n, kept[n]) for n, _ in new if n in kept])
                reach = max(size, cursors.positions(database, archive.NAME)[shard])
                database.write(
                    [archive.saved(shard, blocks), cursors.placed(archive.NAME, {shard: reach})]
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


def _check_has_exported(casino: Casino, house: House, export: Lines) -> None:
    """Where the checkpoints were lost too, only the export can tell that Redis has lost events.

    One of an earlier epoch cannot: it may hold events that a restore left behind.
    """
    streams = casino.log.streams
    exported = piece_together(line for line in export(0) if may_be_house(line[1]))
    if not exported or exported.latest.store != house.store or exported.latest.epoch < house.epoch:
        return
    for shard in range(house.shards):
        # An interrupted export may end in half a line, so the line before it is compared too.
        for position, raw in deque(export(shard), maxlen=2):
            differs = streams.between(shard, position, position) != [(position, raw)]
            if differs and legible(raw) and position >= streams.first_position(shard):
                raise LogBehind(f"shard {shard} lacks the export's event {position}")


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
