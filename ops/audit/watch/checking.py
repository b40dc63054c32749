"""Check a mirror's new events and cosignatures. Results and cursors are saved together."""

from collections.abc import Iterator
from itertools import islice

import msgspec
from msgspec import Struct

from ops.audit.watch.mirror import Mirror
from ops.audit.watch.mirror_shard import MirrorShard
from service.clock import Instant
from service.domain.audit.auditor import Audited, Auditor
from service.domain.audit.conduct.incidents import Conduct, Incidents
from service.domain.audit.faults import Fault
from service.domain.audit.rules.timing import Clocks, Reached
from service.domain.audit.rules.uses import reuses
from service.domain.audit.rules.witnessing import Cosigned, Coverage
from service.domain.events.batch import Batch
from service.integrity.verify.witness_check import WitnessCheck, dates_of
from service.integrity.witnesses.cosignature_file import notes_after

_EVENTS_AT_ONCE = 5000
_PROGRESS = "shard progress"  # the name of a state; no history's name has a space
_COMPARED = "uses compared"
_WHOLE_LOG = -1  # the shard under which the states of all shards together are kept


class ShardProgress(Struct):
    """`notes_read` counts the bytes of a shard's cosignatures that can add nothing more."""

    checked: int = 0
    reached: Reached = msgspec.field(default_factory=Reached)
    notes_read: int = 0
    coverage: Coverage = msgspec.field(default_factory=Coverage)


STATES = (ShardProgress, Audited, Incidents)


class ShardCheck:
    def __init__(self, mirror: Mirror, shard: MirrorShard) -> None:
        self._mirror, self._shard, self._index = mirror, shard, mirror.index
        saved = self._index.states(shard.number, [_PROGRESS]).get(_PROGRESS, b"{}")
        self.progress = msgspec.json.decode(saved, type=ShardProgress)
        self._notes_size = 0

    def check_events(self, clocks: Clocks) -> Iterator[tuple[list[Fault], Conduct]]:
        """For each batch of new events, its faults and the totals of the topics that it adds to."""
        lines = self._shard.lines(self.progress.checked)
        while self.progress.checked < self._shard.size:
            faults, conduct = self._check(list(islice(lines, _EVENTS_AT_ONCE)), clocks)
            self._save()
            yield faults, self._added_up(conduct)

    def check_cosignatures(self, check: WitnessCheck) -> list[Cosigned]:
        """Move the coverage on. Gives the notes that were read."""
        shard, progress = self._shard, self.progress
        path = shard.cosignatures_path
        if not path.exists() or path.stat().st_size == self._notes_size:
            return []
        self._notes_size = path.stat().st_size
        notes = list(notes_after(path, progress.notes_read))
        read = [check.read(shard.number, note) for note, _ in notes]
        cosigned = [each for some in read for each in some]
        dates = dates_of(shard.lines(progress.coverage.size))
        check.cover(shard.number, progress.coverage, cosigned, shard.root_at, dates)
        covered = (progress.coverage.epoch, progress.coverage.size)
        for (_, end), some in zip(notes, read, strict=True):
            if any((each.checkpoint.epoch, each.checkpoint.size) > covered for each in some):
                break
            progress.notes_read = end
        self._save()
        return cosigned

    def demand_quorum(self, check: WitnessCheck, now: Instant) -> None:
        coverage = self.progress.coverage
        oldest_left = next(dates_of(self._shard.lines(coverage.size)), None)
        check.demand(self._shard.number, coverage, oldest_left, now)

    def _check(self, lines: list[bytes], clocks: Clocks) -> tuple[list[Fault], Conduct]:
        number, progress = self._shard.number, self.progress
        batch = Batch(number, progress.checked, list(enumerate(lines, progress.checked + 1)))
        if batch.too_old:
            raise batch.too_old
        auditor = Auditor(self._mirror.house(), number, clocks, progress.reached, self._histories)
        checked = auditor.check(batch)
        states = {name: msgspec.json.encode(state) for name, state in auditor.histories.items()}
        self._index.save_states(number, states)
        self._index.uses.add(checked.uses)
        progress.checked = batch.end
        return checked.faults, auditor.observer.conduct

    def _histories(self, names: set[str]) -> dict[str, Audited]:
        saved = self._index.states(self._shard.number, names)
        return {name: msgspec.json.decode(state, type=Audited) for name, state in saved.items()}

    def _added_up(self, conduct: Conduct) -> Conduct:
        names = {msgspec.json.encode(topic).decode(): topic for topic in conduct}
        for name, state in self._index.states(_WHOLE_LOG, names).items():
            earlier = msgspec.json.decode(state, type=Incidents)
            conduct[names[name]] = earlier + conduct[names[name]]
        totals = {name: msgspec.json.encode(conduct[topic]) for name, topic in names.items()}
        self._index.save_states(_WHOLE_LOG, totals)
        return conduct

    def _save(self) -> None:
        self._index.save_states(self._shard.number, {_PROGRESS: msgspec.json.encode(self.progress)})


def new_reuses(mirror: Mirror) -> Iterator[Fault]:
    """The reuses among the events that were checked since the last call."""
    index = mirror.index
    places = index.uses.matches(int(index.states(_WHOLE_LOG, [_COMPARED]).get(_COMPARED, 0)))
    index.save_states(_WHOLE_LOG, {_COMPARED: b"%d" % index.uses.size})
    return reuses(((shard, n), next(mirror.shards[shard].lines(n - 1))) for shard, n in places)
