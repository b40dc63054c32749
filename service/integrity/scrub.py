"""Read each shard again from its start, over and over, to find damage behind the projections.

A page of the database's events is checked against the tree, and the tree against the signed
checkpoint. The scrub only hashes; where it finds a change, the verifier reads the shard again to
say what changed.
"""

import random
from collections.abc import Iterator

from service.domain.audit.faults import Fault, FaultKind
from service.log.checkpoints import read_checkpoint
from service.log.envelope import CorruptLog
from service.projections.tree import TILE, Tree
from service.projections.verifier.projection import Verifier
from service.store.database import archive, cursors, findings
from service.store.database.cursors import SCRUB, Cursor
from service.store.house import HouseStore
from service.store.log import Log
from service.store.refusals import IndexIncomplete, LogBehind

_LEAST_TURN = 24 * TILE  # even a turn with few events takes as long as checking this many


class Scrubber:
    def __init__(self, log: Log, house: HouseStore, tree: Tree, verifier: Verifier) -> None:
        self._log, self._database, self._house = log, log.database, house
        self._tree, self._verifier = tree, verifier

    def scrub(self, events: int, page: int = 64 * TILE) -> None:
        """Check about this many events, in shards taken at random, a `page` at a time."""
        self._hold_forked_shards()
        short = self._check_reach()
        shards = [shard for shard in range(self._log.shards) if shard not in short]
        random.shuffle(shards)
        while shards and events > 0:
            shard = shards.pop(0)
            checked, has_more = self._check_page(shard, page)
            events -= max(checked, _LEAST_TURN)
            shards += [shard] * has_more

    def check_roots(self) -> None:
        """Check each tree's root against its checkpoint. After a rebuild, that checks the log."""
        for shard in range(self._log.shards):
            standing = self._cursors(shard)
            faults = self._check_root(shard, standing[Tree.name].position)
            self._store(standing[SCRUB], standing[SCRUB].position, list(faults))

    def _hold_forked_shards(self) -> None:
        """Stop each shard whose chain is broken in Redis. Its events are authentic, so it forked.

        Only a restore mends a fork, and that drops whatever the shard has stored since.
        """
        for fault in findings.read_findings(self._database):
            if fault.kind is FaultKind.BROKEN_CHAIN and (shard := fault.shard) is not None:
                (marks,) = self._log.streams.marks([shard])
                if (fault.position or 0) > marks.trimmed:
                    self._log.watermarks.hold(shard)

    def _check_reach(self) -> set[int]:
        """Record the two faults that stop all other jobs: lost events, and an unreadable house.

        Gives the shards that have lost events.
        """
        lacking = self._log.lacking()
        faults = [_lost(each.shard, each.position) for each in lacking]
        try:
            self._house.refresh()
        except CorruptLog as error:
            faults.append(Fault(FaultKind.UNREADABLE, f"The house cannot be read. {error}", 0))
        except (IndexIncomplete, LogBehind):
            pass
        for fault in faults:
            cursor = self._cursors(fault.shard or 0)[SCRUB]
            self._store(cursor, cursor.position, [fault])
        return {each.shard for each in lacking}

    def _check_page(self, shard: int, page: int) -> tuple[int, bool]:
        """How many events were checked, and whether this pass over the shard has more."""
        standing = self._cursors(shard)
        hashed = standing[Tree.name].position
        start = min(standing[SCRUB].position, hashed - hashed % TILE)
        end = min(start + page, hashed)
        faults = list(self._check_copies(shard, start, end)) if end > start else []
        if start == 0 or end == hashed:
            faults += self._check_root(shard, hashed)
        faults += self._check_next(shard, standing[archive.NAME].position)
        if not faults or self._cursors(shard)[Tree.name].build == standing[Tree.name].build:
            self._store(standing[SCRUB], end if end < hashed else 0, faults)
        return end - start, end < hashed

    def _check_copies(self, shard: int, start: int, end: int) -> Iterator[Fault]:
        """Check the database's events against the tree, and then Redis's against the database's."""
        streams = self._log.streams
        try:
            archived = archive.lines_between(self._database, shard, start + 1, end)
            changed = self._tree.changed_tiles(shard, start, archived)
        except CorruptLog as error:
            yield Fault(FaultKind.WRONG_ROOT, str(error), shard)
            return
        for first in changed:
            events = f"one of the events {first + 1} to {first + TILE}"
            detail = f"In the database, {events}, or the tree, was changed."
            yield Fault(FaultKind.WRONG_ROOT, detail, shard, first + 1)
        if changed:
            return
        recent = dict(streams.between(shard, start + 1, end))
        oldest = streams.first_position(shard)  # last, so that a trim meanwhile is no false alarm
        for position, raw in archived:
            if position >= oldest and position not in recent:
                detail = (
                    f"Event {position} was changed or deleted in Redis. The database's is used."
                )
                yield Fault(FaultKind.TAMPERED, detail, shard, position)
                return
            if recent.get(position, raw) != raw:
                detail = f"Event {position} was changed in Redis, by a holder of the secrets."
                yield Fault(FaultKind.WRONG_ROOT, detail, shard, position)
                return

    def _check_root(self, shard: int, hashed: int) -> Iterator[Fault]:
        signed = self._log.watermarks.saved.of(shard)
        if signed is None or signed.size > hashed:
            return
        try:
            if self._tree.root(shard, signed.size) != read_checkpoint(signed.note).root:
                detail = f"The first {signed.size} events are not those that the checkpoint signs."
                yield Fault(FaultKind.WRONG_ROOT, detail, shard)
        except CorruptLog as error:
            yield Fault(FaultKind.WRONG_ROOT, str(error), shard)

    def _check_next(self, shard: int, archived: int) -> Iterator[Fault]:
        """Find what blocks a shard's archiving: an event deleted too early, or a foreign entry."""
        streams = self._log.streams
        (last,), (marks,) = streams.last_ids([shard]), streams.marks([shard])
        if marks.size > 0 and last > (marks.size, 0):
            yield Fault(FaultKind.UNREADABLE, str(streams.incomplete(shard)), shard, marks.size + 1)
        elif last[0] > archived and self._log.at([(shard, archived + 1)]) == [None]:
            self._log.watermarks.hold(shard)  # nothing after the gap could ever be archived
            detail = f"Event {archived + 1} of shard {shard} is missing, or is not authentic."
            yield Fault(FaultKind.LOG_CUT, detail, shard)

    def _cursors(self, shard: int) -> dict[str, Cursor]:
        return {each.projection: each for each in cursors.read_cursors(self._database, [shard])}

    def _store(self, cursor: Cursor, position: int, faults: list[Fault]) -> None:
        database, shard = self._database, cursor.shard
        places = [fault.position or 0 for fault in faults]
        known = findings.findings_at(database, shard, places) if places else []
        new = [fault for fault in faults if fault not in known]
        if new or position != cursor.position:  # an idle store is not written to
            with database.transaction():
                if cursors.move(database, cursor, position) and new:
                    database.write(
                        [*self._verifier.reading_again(shard), findings.recorded(shard, new)]
                    )


def _lost(shard: int, position: int) -> Fault:
    return Fault(FaultKind.LOG_CUT, f"The shard has lost its event {position}.", shard, position)
