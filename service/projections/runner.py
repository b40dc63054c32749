"""Feed the log to the projections, so that each digests every event exactly once.

A batch's results and the move of its cursor are one transaction, and the move is a compare-and-set.
So a job may run twice, late or in two workers at once, or die at any point. No projection passes
the archive, so none holds a result of an event that the database lacks.
"""

import math
import random
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Table

from service.domain.events.batch import Batch
from service.log.checkpoints import Watermark
from service.log.envelope import CorruptLog, Line, command_of
from service.store.database import archive, cursors, positions, transfers
from service.store.database.connection import Write
from service.store.database.cursors import Cursor
from service.store.database.identity import WrongDatabase, read_identity
from service.store.log import Log
from service.store.redis.streams import lost

_EVENTS_A_TRANSACTION = 4000
_SHARDS_A_TRANSACTION = 64
# Play needs these tables, and no version of the code changes their rows. So an upgrade keeps them.
_KEPT_BY_UPGRADES = (positions.TABLE, transfers.TABLE)

Errors = dict[tuple[str, int], Exception]  # by projection and shard


class Projection(Protocol):
    """Derives `tables` from the log. They are emptied and filled again when `version` changes."""

    name: str
    version: str

    @property
    def tables(self) -> Sequence[Table]: ...

    def digest(self, batch: Batch) -> Sequence[Write]:
        """The writes that store the batch's results, all to the shard's rows of `tables`.

        It may read those rows. If another worker changes them meanwhile, that worker also moves the
        cursor, and so these writes are dropped.
        """


class _Step(Struct, frozen=True):
    cursor: Cursor
    moved: Cursor
    writes: Sequence[Write] = ()


class Runner:
    """Feeds the log to the `projections`, the first of which is the archive."""

    def __init__(
        self,
        log: Log,
        epoch: Callable[[], int],
        *projections: Projection,
        batch_size: int = _EVENTS_A_TRANSACTION,
    ) -> None:
        self._log, self._database, self._epoch = log, log.database, epoch
        self._batch_size = batch_size
        self.projections = {projection.name: projection for projection in projections}

    def behind(self) -> dict[int, list[str]]:
        """For each shard with work to do, the projections that do not stand at its end."""
        stored, found = cursors.read_cursors(self._database), defaultdict(list)
        marks = self._log.streams.marks(range(self._log.shards))
        for cursor in stored:
            has_work = cursor.filling or cursor.position != marks[cursor.shard].size
            if has_work and cursor.projection in self.projections:
                found[cursor.shard].append(cursor.projection)
        return found

    def passed(self, ends: Sequence[int]) -> list[int]:
        """How far every projection has read in each shard, up to its position in `ends`."""
        least = list(ends)
        for cursor in cursors.read_cursors(self._database):
            if cursor.projection in self.projections:
                least[cursor.shard] = min(least[cursor.shard], cursor.position)
        return least

    def catch_up(
        self, names: Collection[str] = (), shards: Iterable[int] = (), seconds: float = math.inf
    ) -> None:
        """Digest what was there at the start, for about `seconds` at most.

        By default every projection does so, in every shard. One that fails in a shard stops no
        other, and its error is raised at the end.
        """
        deadline, epoch = time.monotonic() + seconds, self._epoch()
        wanted, errors = {archive.NAME, *(names or self.projections)}, Errors()
        goals = self._goals(list(shards or range(self._log.shards)), errors)
        while goals and time.monotonic() < deadline:
            with self._database.connection():
                steps = self._next_steps(goals, wanted, errors)
            self._commit(steps, epoch)
        for error in errors.values():
            raise error

    def starting_over(self, shards: Sequence[int], names: Collection[str] = ()) -> list[Write]:
        """The writes that discard these shards' results: by default all but the archive's."""
        chosen = names or self.projections.keys() - {archive.NAME}
        return [
            write
            for name in sorted(chosen)
            for write in cursors.start_over(name, self.projections[name].tables, shards)
        ]

    def upgrading(self, shards: Sequence[int], names: Collection[str]) -> list[Write]:
        """The writes that discard all of these projections' results, which another version made."""
        tables = [table for name in names for table in self.projections[name].tables]
        return [
            *(cursors.placed(name, dict.fromkeys(shards, 0)) for name in sorted(names)),
            *(self._database.emptied(each) for each in tables if each not in _KEPT_BY_UPGRADES),
        ]

    def _goals(self, shards: list[int], errors: Errors) -> dict[int, int]:
        """How far each shard can be read. A Redis that ends before the archive has lost events."""
        # Read before the shards' sizes, which only grow, so that a sound shard never looks shorter.
        archived = cursors.positions(self._database, archive.NAME)
        goals = {}
        for shard, marks in zip(shards, self._log.streams.marks(shards), strict=True):
            goals[shard], kept = max(marks.size, archived[shard]), Watermark(shard, archived[shard])
            if marks.size < kept.position and self._log.streams.lacks(kept):
                self._log.watermarks.report(kept)
                errors[archive.NAME, shard] = lost(kept)
        return goals

    def _next_steps(self, goals: dict[int, int], wanted: set[str], errors: Errors) -> list[_Step]:
        """The steps that fit one transaction.

        A shard that has none left is taken out of `goals`.
        """
        # Choosing at random keeps workers off each other's shards, and starves no shard when time
        # runs out.
        chosen = random.sample(list(goals), min(len(goals), _SHARDS_A_TRANSACTION))
        steps: list[_Step] = []
        room = _EVENTS_A_TRANSACTION * len(wanted)
        stored = sorted(cursors.read_cursors(self._database, chosen), key=_archive_first)
        for shard in chosen:
            if room <= 0:
                break
            own = [each for each in stored if each.shard == shard and each.projection in wanted]
            if not (found := list(self._steps(own, goals[shard], errors))):
                del goals[shard]
            steps += found
            room -= sum(step.moved.position - step.cursor.position for step in found)
        return steps

    def _steps(self, stored: list[Cursor], goal: int, errors: Errors) -> Iterator[_Step]:
        """One batch for each of a shard's projections, of which the archive comes first.

        Projections whose cursors are at the same position share one batch.
        """
        batches: dict[int, Batch] = {}
        reach = goal
        for cursor in stored:
            name, shard, end = cursor.projection, cursor.shard, cursor.position
            writes: Sequence[Write] = ()
            if end < reach and (name, shard) not in errors:
                try:
                    batch = batches[end] = batches.get(end) or self._read(shard, end, reach)
                    writes, end = self.projections[name].digest(batch), batch.end
                except Exception as error:  # noqa: BLE001 - raised once the others have had a turn
                    errors[name, shard] = error
            if name == archive.NAME:
                reach = end
            moved = replace(cursor, position=end, filling=cursor.filling and end < goal)
            if moved != cursor:
                yield _Step(cursor, moved, writes)

    def _read(self, shard: int, after: int, goal: int) -> Batch:
        """Read a batch that ends between two commands, so that no checkpoint signs half of one."""
        lines = self._log.scan(shard, after, min(goal - after, self._batch_size))
        lines = [line for n, line in enumerate(lines, after + 1) if line[0] == n]
        if not lines:
            raise CorruptLog(f"Event {after + 1} is missing from shard {shard}.")
        return Batch(shard, after, lines if lines[-1][0] == goal else _whole_commands(lines))

    def _commit(self, steps: list[_Step], epoch: int) -> None:
        if not steps:
            return
        database = self._database
        with database.transaction():
            identity = read_identity(database, hold=True)
            if identity is None or identity.epoch != epoch:
                raise WrongDatabase(
                    f"The log is in epoch {epoch}, and the database is not. If a `restore` was"
                    " stopped, run it again. If the database is an old backup, run `refill`."
                )
            database.check_now()
            held = cursors.hold_all(database, [step.cursor for step in steps], archive.NAME)
            overtaken = {step.cursor for step in steps} - held
            unarchived = {each.shard for each in overtaken if each.projection == archive.NAME}
            valid = [s for s in steps if s.cursor in held and s.cursor.shard not in unarchived]
            database.write([cursors.saved(step.moved for step in valid)])
            database.write_independent(step.writes for step in valid)


def _archive_first(cursor: Cursor) -> tuple[bool, str]:
    return cursor.projection != archive.NAME, cursor.projection


def _whole_commands(lines: list[Line]) -> list[Line]:
    """Drop the last command, which may have more events to come, unless it is the only one."""
    last = command_of(lines[-1][1])
    own = sum(1 for _ in takewhile(lambda line: command_of(line[1]) == last, reversed(lines)))
    return lines[:-own] or lines
