"""Choose the longest proven copy of the log. Every `restore` and `refill` starts here.

Only copies of the latest epoch compete. For each shard, one that agrees with the checkpoints beats
one that contradicts them, and then the longer wins. Choosing writes no event.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain, repeat, takewhile
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from service.domain.house.keyring import log_signer
from service.domain.house.state import House
from service.integrity.verify.house_lines import may_be_house, piece_together
from service.log.checkpoints import CheckpointSet, open_checkpoint, read_checkpoint
from service.log.envelope import CorruptLog, Line, leaf_hash
from service.log.merkle import Milestones
from service.log.notes import InvalidNote
from service.recovery.sources import (
    InRedis,
    Source,
    in_database,
    in_export,
    one_after_another,
    pages_of,
)
from service.refusals import Conflict
from service.store.database.connection import Database
from service.store.database.identity import WrongDatabase, read_identity
from service.store.files.checkpoint_folder import CheckpointFolder
from service.store.log import Log
from service.store.redis.bookmarks import published_checkpoints
from service.store.refusals import DatabaseBehind
from service.store.vault import Vault


class Start(Struct, frozen=True):
    """A shard's first `size` events, which need not be read: the peaks of their Merkle tree."""

    size: int = 0
    peaks: Sequence[bytes] = ()
    house_lines: Sequence[Line] = ()


class Evidence(Struct, frozen=True):
    """The checkpoints that copies are tested against, and any limits on the part to read."""

    signed: CheckpointSet
    starts: Mapping[int, Start] = {}
    ends: Mapping[int, int] = {}


class ShardCopy(Struct, frozen=True):
    """One source's copy of a shard. Its first `start` events are the database's, and were not read.

    `lacks` is the shard's checkpoint, if this copy does not hold all that it signs. A copy that is
    long enough for that checkpoint, and so has other events, `contradicts` it.
    """

    source: Source
    shard: int
    start: int
    size: int
    house_lines: list[Line]
    lacks: str | None = None
    contradicts: bool = False

    def lines(self, after: int = 0) -> Iterator[Line]:
        for line in self.source(self.shard, after):
            if line[0] > self.size:
                return
            yield line

    def at(self, position: int) -> bytes | None:
        return next((raw for _, raw in self.lines(position - 1)), None) if position else None


_Prove = Callable[[Source, int], ShardCopy]


class LogCopy(Struct, frozen=True):
    house: House
    shards: list[ShardCopy]

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(copy.size for copy in self.shards)

    @property
    def left_behind(self) -> tuple[str, ...]:
        """The checkpoints that sign events which this copy lacks."""
        return tuple(copy.lacks for copy in self.shards if copy.lacks)

    @property
    def contradicts(self) -> bool:
        return any(copy.contradicts for copy in self.shards)

    def missing_from(self, other: "LogCopy") -> Iterator[bytes]:
        """This copy's events that `other` does not have at the same place."""
        for ours, theirs in zip(self.shards, other.shards, strict=True):
            if ours.source is not theirs.source:
                pairs = zip(ours.lines(), chain(theirs.lines(), repeat(None)), strict=False)
                yield from (line[1] for line, other_line in pairs if line != other_line)


def choose(
    log: Log,
    evidence: Evidence,
    export: Path | None,
    databases: Iterable[Database | None],
    ignore_databases: bool = False,
) -> tuple[LogCopy, LogCopy | None]:
    """The best copy of the log in Redis, the export and the databases; and the export's copy.

    Databases that are ignored still give Redis's copy the events that have left it.
    """
    exports = [in_export(export)] if export else []
    older = [*exports, *map(in_database, filter(None, databases))]
    # Redis is read last: a worker that is still running may yet lengthen the database from it.
    sources = [*(exports if ignore_databases else older)]
    if not sources or any(log.streams.last_positions(range(len(evidence.signed.items) or 1))):
        sources += [InRedis(log.streams, one_after_another(older[n:])) for n in range(len(older))]
    prove = cache(partial(_prove, evidence))
    chosen = _longest_proven(sources, prove)
    identity = read_identity(log.database)
    owners = {
        "The database belongs": identity and identity.store,
        "The checkpoints belong": evidence.signed.store,
        "This Redis belongs": published_checkpoints(log.connection).store,
    }
    for what, store in owners.items():
        if store and store != chosen.house.store:
            raise WrongDatabase(f"{what} to the store {store}, not {chosen.house.store}.")
    return chosen, _longest_proven(exports, prove) if exports else None


def _longest_proven(sources: Sequence[Source], prove: _Prove) -> LogCopy:
    """Each shard's best copy, among the sources whose shard 0 is in the latest epoch."""
    firsts = _readable(sources, 0, prove)
    houses = {c.source: found.latest for c in firsts if (found := piece_together(c.house_lines))}
    if not houses:
        raise Conflict("Neither Redis nor the database holds a log. Give an export's folder.")
    if len(stores := sorted({house.store for house in houses.values()})) > 1:
        raise WrongDatabase(f"These are copies of different stores: {' and '.join(stores)}.")
    epoch = max(house.epoch for house in houses.values())
    latest = [source for source, house in houses.items() if house.epoch == epoch]
    first = _best([copy for copy in firsts if copy.source in latest])
    house = houses[first.source]
    others = (_best(_readable(latest, shard, prove)) for shard in range(1, house.shards))
    return LogCopy(house, [first, *others])


def known_checkpoints(log: Log, vault: Vault, data_dir: Path) -> CheckpointSet:
    """The latest checkpoints that survive. Redis's count only if one of our keys signed them."""
    known = [log.watermarks.storage.read(), CheckpointFolder(data_dir).read()]
    if (published := published_checkpoints(log.connection)).items:
        keys = [log_signer(published.store, key).key for key in vault.load().log_keys]
        with suppress(InvalidNote):
            for item in published.items:
                open_checkpoint(item.note, keys)
            known.append(published)
    return max(known, key=lambda each: each.reach)


def differs_from_redis(log: Log, copy: ShardCopy) -> bool:
    """Whether the copy and Redis have different events where the shorter of them ends."""
    if copy.size < log.streams.first_position(copy.shard) - 1:
        raise DatabaseBehind(copy.shard, copy.size + 1)
    position = min(copy.size, *log.streams.last_positions([copy.shard]))
    found = log.streams.between(copy.shard, position, position)
    return any(raw != copy.at(position) for _, raw in found)


def _best(copies: list[ShardCopy]) -> ShardCopy:
    """The longest copy, preferring one that contradicts no checkpoint. The last wins a tie."""
    return max(reversed(copies), key=lambda copy: (not copy.contradicts, copy.size))


def _readable(sources: Sequence[Source], shard: int, prove: _Prove) -> list[ShardCopy]:
    """Each source's copy of the shard. A damaged one is left out, or raises if it is alone."""
    copies, errors = [], []
    for source in sources:
        try:
            copies.append(prove(source, shard))
        except (CorruptLog, DatabaseBehind) as error:
            errors.append(error)
    if errors and not any(copy.size for copy in copies):
        raise errors[-1]
    return copies


def _prove(evidence: Evidence, source: Source, shard: int) -> ShardCopy:
    start, signed = evidence.starts.get(shard, Start()), evidence.signed.of(shard)
    tree = Milestones([signed.size] if signed else [], start.size, start.peaks)
    house_lines = list(start.house_lines)
    end = evidence.ends.get(shard, math.inf)
    for page in pages_of(takewhile(lambda line: line[0] <= end, source(shard, start.size))):
        for wanted, (position, _) in enumerate(page, tree.size + 1):
            if position != wanted:
                raise DatabaseBehind(shard, wanted)
        tree.extend([leaf_hash(raw) for _, raw in page])
        house_lines += [line for line in page if shard == 0 and may_be_house(line[1])]
    copy = ShardCopy(source, shard, start.size, tree.size, house_lines)
    if signed and tree.roots.get(signed.size) != read_checkpoint(signed.note).root:
        return replace(copy, lacks=signed.note, contradicts=signed.size <= tree.size)
    return copy
