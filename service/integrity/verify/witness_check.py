"""Check shards against their cosigned checkpoints, and the quorum of the auditor's policy."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

import msgspec

from service.clock import Instant
from service.domain.audit.faults import Fault, FaultKind
from service.domain.audit.reports.audit_report import Results
from service.domain.audit.rules import witnessing
from service.domain.audit.rules.trust import every_key
from service.domain.audit.rules.witnessing import Cosigned, Coverage, Witnessing, quorum_steps
from service.domain.house.timeline import Timeline
from service.integrity import export_files as files
from service.log.checkpoints import Checkpoint, open_checkpoint
from service.log.cosignatures import cosignatures_in
from service.log.notes import InvalidNote, VerifierKey, split_notes
from service.log.policy import Policy

RootAt = Callable[[int], bytes | None]  # a shard's root at a size, or None if it is shorter

_DATES_AT_ONCE = 10_000


class _Dated(msgspec.Struct, gc=False):
    at: Instant


_dated = msgspec.json.Decoder(_Dated)


class WitnessCheck:
    """Checks cosignatures, and notes faults in `results`. Clocks may be `allowance` seconds off."""

    def __init__(
        self, policy: Policy, key: VerifierKey, house: Timeline, allowance: int, results: Results
    ) -> None:
        self._policy, self._keys, self._house = policy, every_key(key, house), house.latest
        self._allowance, self._results = timedelta(seconds=allowance), results
        policy.check_covers(self._keys)

    def read(self, shard: int, text: str) -> list[Cosigned]:
        """The valid notes in `text`, which is all or the end of a shard's file of cosignatures."""
        cosigned = []
        for _, note in split_notes(text):
            try:
                checkpoint = open_checkpoint(note, self._keys)
                times = {c.witness: c.time for c in cosignatures_in(note, self._policy.keys)}
            except InvalidNote as error:
                self._note(FaultKind.BAD_SIGNATURE, str(error), shard)
                continue
            if (checkpoint.store, checkpoint.shard) != (self._house.store, shard):
                self._note(FaultKind.WRONG_SHARD, f"A note is of {checkpoint.origin}.", shard)
            elif checkpoint.epoch > self._house.epoch:
                detail = f"The house's history lacks the restore that began {checkpoint.origin}."
                self._note(FaultKind.LOG_CUT, detail, shard)
            else:
                cosigned.append(Cosigned(checkpoint, times))
        return cosigned

    def cover(
        self,
        shard: int,
        coverage: Coverage,
        cosigned: Iterable[Cosigned],
        root_at: RootAt,
        dates: Iterator[Instant],
    ) -> None:
        """Extend `coverage` over the events that a quorum cosigned. `dates` start at its end."""
        agreeing = [each for each in cosigned if self._agrees(each.checkpoint, root_at)]
        epoch = self._house.epoch
        # Witnesses do not compare one epoch with another, so earlier ones only add their times.
        current = quorum_steps(self._policy, (c for c in agreeing if c.checkpoint.epoch == epoch))
        if not current:
            return
        coverage.epoch, reach = epoch, current[-1].size
        usable = (c for c in agreeing if c.checkpoint.epoch == epoch or c.checkpoint.size <= reach)
        for step in quorum_steps(self._policy, usable):
            coverage.at = max(step.at, coverage.at or "")
            new = islice(dates, max(step.size - coverage.size, 0))
            while some := list(islice(new, _DATES_AT_ONCE)):
                for fault in witnessing.advance(coverage, shard, step, some, self._allowance):
                    self._results.note(fault, files.events_file(shard), fault.position)

    def demand(
        self, shard: int, coverage: Coverage, oldest_left: Instant | None, now: Instant
    ) -> None:
        """Note a fault if the oldest event past `coverage` has waited too long for a quorum."""
        fault = witnessing.missing_quorum(coverage, shard, self._house.epoch, oldest_left, now)
        if fault and self._policy.quorum:
            self._results.note(fault, files.events_file(shard), fault.position)

    def check_export(
        self, folder: Path, cosigned: Sequence[list[Cosigned]], roots: Mapping[int, RootAt]
    ) -> Witnessing:
        """Check an export's cosignatures. Its latest time stands for the present."""
        coverages = {shard: Coverage() for shard in roots}
        oldest: dict[int, Instant] = {}
        now = ""
        for shard, coverage in coverages.items():
            dates = dates_of(files.read_lines(folder / files.events_file(shard)))
            self.cover(shard, coverage, cosigned[shard], roots[shard], dates)
            now = max(now, coverage.at or "")
            for at in dates:
                oldest[shard], now = min(at, oldest.get(shard, at)), max(now, at)
                self._results.counts["unwitnessed_events"] += 1
        for shard, coverage in coverages.items():
            self.demand(shard, coverage, oldest.get(shard), now)
        self._results.concerns += witnessing.late_concerns(list(coverages.values()))
        return witnessing.summary(list(coverages.values()))

    def _agrees(self, checkpoint: Checkpoint, root_at: RootAt) -> bool:
        """Whether the shard has this checkpoint's root. If not, in this epoch, note a fault."""
        root, size = root_at(checkpoint.size), checkpoint.size
        if root != checkpoint.root and checkpoint.epoch == self._house.epoch:
            kind = FaultKind.LOG_CUT if root is None else FaultKind.WRONG_ROOT
            detail = f"The witnesses were shown {size} events, and the shard does not start so."
            self._note(kind, detail, checkpoint.shard)
        return root == checkpoint.root

    def _note(self, kind: FaultKind, detail: str, shard: int) -> None:
        self._results.note(Fault(kind, detail, shard), files.cosignatures_file(shard))


def dates_of(lines: Iterable[bytes]) -> Iterator[Instant]:
    """Each line's date. One without a valid date, which the Auditor reports, repeats the last."""
    at = "1970-01-01T00:00:00.000Z"
    for line in lines:
        try:
            datetime.fromisoformat(stated := _dated.decode(line).at)
            at = stated
        except (ValueError, RecursionError):
            pass
        yield at
