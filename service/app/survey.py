"""Before a restore: read each copy of the log that there is, and choose the one to go on from."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec import Struct

from service.app.refill import Lines, pages_of
from service.domain.audit.soundness import replay_shard
from service.domain.house.state import House
from service.log.checkpoints import Checkpoint, read_checkpoint
from service.log.envelope import CorruptLog, Line, leaf_hash
from service.log.merkle import Milestones


class ShardCopy(Struct, frozen=True):
    """One sound copy of a shard. `seed_keys` are those of its players' commitments.

    `lacks` lists the checkpoints that this copy does not match. `contradicts` is set if it is long
    enough for one of those, and so has other events than were signed.
    """

    lines: Lines
    house: House
    size: int
    seed_keys: set[str]
    lacks: list[str]
    contradicts: bool


class Survey(Struct, frozen=True):
    """The copy chosen for each shard."""

    shards: list[ShardCopy]

    @property
    def house(self) -> House:
        return self.shards[0].house

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(copy.size for copy in self.shards)

    @property
    def left_behind(self) -> tuple[str, ...]:
        return tuple(note for copy in self.shards for note in copy.lacks)


def survey(given: Lines, database: Lines | None, shards: int, notes: Iterable[str]) -> Survey:
    """For each shard, the longest copy that agrees with `notes`, the known checkpoints.

    Raises CorruptLog unless a server can run on the `given` copy. A damaged shard of the
    database's is passed over. Copies of different epochs are never mixed: the later one is taken.
    """
    signed = {note: read_checkpoint(note) for note in notes}
    ours = [_read(given, shard, shards, signed) for shard in range(shards)]
    if database is None:
        return Survey(ours)
    theirs = {}
    for shard in range(shards):
        with suppress(CorruptLog):
            theirs[shard] = _read(database, shard, shards, signed)
    if 0 not in theirs or theirs[0].house.epoch < ours[0].house.epoch:
        return Survey(ours)
    if theirs[0].house.epoch > ours[0].house.epoch:
        if len(theirs) < shards:
            raise CorruptLog(
                "The database is of a later epoch than this copy of the log, and is damaged. Give"
                " a later export, or go back to this copy with --ignore-database."
            )
        return Survey(list(theirs.values()))
    return Survey([_better(copy, theirs.get(n, copy)) for n, copy in enumerate(ours)])


def _better(*copies: ShardCopy) -> ShardCopy:
    return max(copies, key=lambda copy: (not copy.contradicts, copy.size))


def _read(lines: Lines, shard: int, shards: int, signed: dict[str, Checkpoint]) -> ShardCopy:
    own = {note: each for note, each in signed.items() if each.shard == shard}
    tree = Milestones(each.size for each in own.values())
    house, players = replay_shard(_hashing(lines(shard), tree), shard, shards)
    lacks = [note for note, each in own.items() if tree.roots.get(each.size) != each.root]
    seed_keys = {player.seed.key for player in players if player.seed}
    contradicts = any(own[note].size <= tree.size for note in lacks)
    return ShardCopy(lines, house, tree.size, seed_keys, lacks, contradicts)


def _hashing(lines: Iterable[Line], tree: Milestones) -> Iterator[Line]:
    for page in pages_of(lines):
        tree.extend([leaf_hash(raw) for _, raw in page])
        yield from page
