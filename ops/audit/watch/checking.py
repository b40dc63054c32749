"""Check a mirror's new events and cosignatures. Results and cursors are saved together."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import msgspec
from msgspec import Struct

from ops.audit.shard_files import ShardFiles
from ops.audit.watch.mirror import Mirror
from ops.audit.watch.mirror_index import INDEX_FILE, WHOLE_LOG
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
from service.refusals import InvalidValue

_EVENTS_AT_ONCE = 5000
_PROGRESS, _COMPARED = "shard progress", "uses compared"


class ShardProgress(Struct):
    """How far a shard is checked. `notes_read` is the bytes of cosignatures that are done with."""

    checked: int = 0
    reached: Reached = msgspec.field(default_factory=Reached)
    notes_read: int = 0
    coverage: Coverage = msgspec.field(default_factory=Coverage)


STATES = (ShardProgress, Audited, Incidents)


class ShardCheck:
    def __init__(self, mirror: Mirror, shard: ShardFiles) -> None:
        self._mirror, self._shard, self._index = mirror, shard, mirror.index
        self.progress = self._index.get(shard.number, ShardProgress, _PROGRESS)
        self._notes_size = 0
        if shard.size < self.progress.checked:
            raise InvalidValue(
                f"{shard.path} is shorter than `watch` left it. Put it back from a backup, or"
                f" delete {INDEX_FILE} there to check the mirror again."
            )

    def check_events(self, clocks: Clocks) -> Iterator[tuple[list[Fault], Conduct]]:
        """Check new events in batches. Yield each one's faults and running totals of conduct."""
        number, progress, index = self._shard.number, self.progress, self._index
        lines = enumerate(self._shard.lines(progress.checked), progress.checked + 1)
        load = partial(index.load, number, Audited)
        while progress.checked < self._shard.size:
            batch = Batch(number, progress.checked, list(islice(lines, _EVENTS_AT_ONCE)))
            if batch.too_old:
                raise batch.too_old
            auditor = Auditor(self._mirror.house(), number, clocks, progress.reached, load)
            checked, progress.checked = auditor.check(batch), batch.end
            index.save(number, {**auditor.histories, _PROGRESS: progress})
            index.uses.add(checked.uses)
            yield checked.faults, self._added_up(auditor.observer.conduct)

    def check_cosignatures(self, check: WitnessCheck) -> list[Cosigned]:
        """Check the shard's new cosignatures, extend its coverage, and give those notes."""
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
        self._index.save(shard.number, {_PROGRESS: progress})
        return cosigned

    def demand_quorum(self, check: WitnessCheck, now: Instant) -> None:
        coverage = self.progress.coverage
        oldest_left = next(dates_of(self._shard.lines(coverage.size)), None)
        check.demand(self._shard.number, coverage, oldest_left, now)

    def _added_up(self, conduct: Conduct) -> Conduct:
        topics = {msgspec.json.encode(topic).decode(): topic for topic in conduct}
        for name, earlier in self._index.load(WHOLE_LOG, Incidents, topics).items():
            conduct[topics[name]] = earlier + conduct[topics[name]]
        self._index.save(WHOLE_LOG, {name: conduct[topic] for name, topic in topics.items()})
        return conduct


def new_reuses(mirror: Mirror) -> Iterator[Fault]:
    """The reuses among the events that were checked since the last call."""
    index = mirror.index
    places = index.uses.matches(index.get(WHOLE_LOG, int, _COMPARED))
    index.save(WHOLE_LOG, {_COMPARED: index.uses.size})
    return reuses(((shard, n), next(mirror.shards[shard].lines(n - 1))) for shard, n in places)
