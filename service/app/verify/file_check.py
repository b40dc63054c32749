"""Check one file of events in a single pass: chains, hands, balances, receipts and roots."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import get_args

from msgspec import Struct

from service.adapters.files.export_files import read_lines
from service.adapters.files.repeats import Uses
from service.app.verify.house_lines import piece_together
from service.domain.audit.auditor import Audited, Auditor
from service.domain.audit.faults import Fault, FaultKind
from service.domain.audit.report import Results
from service.domain.events.player import (
    BetFailed,
    HandSettled,
    SeamlessHandSettled,
    SeedCommitted,
    Transfer,
)
from service.domain.events.records import Entry
from service.log.envelope import leaf_hash, player_of
from service.log.merkle import Milestones
from service.log.receipts import Promise

OnBytesRead = Callable[[int], object]  # told of each further count of bytes read

_WATCHED = {SeedCommitted, BetFailed, HandSettled, SeamlessHandSettled, *get_args(Transfer)}


class FileJob(Struct, frozen=True):
    """All that a process needs to check a file. `sizes` are those whose roots are wanted."""

    path: Path
    shard: int
    house_lines: list[tuple[int, bytes]]
    sizes: set[int]
    promises: list[Promise]
    scratch: Path


class FileResult(Struct, frozen=True):
    results: Results
    size: int
    roots: dict[int, bytes]


def check_file(job: FileJob, progress: OnBytesRead) -> FileResult:
    with closing(Uses(job.scratch, job.shard)) as uses:
        check = _FileCheck(job, uses)
        for lines in read_lines(job.path):
            check.take(lines)
            progress(sum(map(len, lines)) + len(lines))
    return check.result()


class _FileCheck:
    def __init__(self, job: FileJob, uses: Uses) -> None:
        self._job, self._uses, self._results = job, uses, Results()
        self._auditor = Auditor(piece_together(job.house_lines), job.shard, {})
        self._tree = Milestones(job.sizes)
        self._awaited: dict[tuple[str, int], list[Promise]] = {}
        for promise in job.promises:
            self._awaited.setdefault((promise.history, promise.seq), []).append(promise)

    def take(self, lines: list[bytes]) -> None:
        auditor, leaves = self._auditor, list(map(leaf_hash, lines))
        positions = range(self._tree.size + 1, self._tree.size + 1 + len(lines))
        entries = auditor.read(positions, lines, leaves)
        auditor.check(entries)
        self._tree.extend(leaves)
        self._note_uses([entry for entry in entries if type(entry.record.data) in _WATCHED])
        if self._awaited:
            auditor.faults += self._broken_promises(entries)
        self._note(sorted(auditor.faults, key=lambda fault: fault.position or 0))
        auditor.faults.clear()

    def result(self) -> FileResult:
        histories = self._auditor.histories
        players = [audited for history, audited in histories.items() if player_of(history)]
        self._note([self._unfinished(audited) for audited in players if audited.due])
        self._note([self._unkept(each) for awaited in self._awaited.values() for each in awaited])
        self._results.counts.update(
            events=self._tree.size,
            players=len(players),
            open_hands=sum(audited.player.open_hand is not None for audited in players),
            no_house=0 if self._auditor.house else len(players),
            receipts=len(self._job.promises),
        )
        return FileResult(self._results, self._tree.size, self._tree.roots)

    def _note_uses(self, entries: list[Entry]) -> None:
        self._uses.add(entries)
        seeds = [
            e.server_seed for entry in entries if isinstance(e := entry.record.data, HandSettled)
        ]
        lost = seeds.count(None)
        self._results.counts["hands"] += len(seeds) - lost
        self._results.counts["lost_seeds"] += lost

    def _broken_promises(self, entries: list[Entry]) -> Iterator[Fault]:
        for entry in entries:
            for promise in self._awaited.pop((entry.record.history, entry.record.seq), ()):
                if promise.hash != entry.hash:
                    yield self._denied(promise, "and the log has another there.", entry.position)

    def _unkept(self, promise: Promise) -> Fault:
        lacks = "and the log has not. It was cut, unless the receipt is newer than the export."
        return self._denied(promise, lacks, None)

    def _denied(self, promise: Promise, but: str, position: int | None) -> Fault:
        house, history = self._auditor.house, promise.history
        detail = f"The house signed a receipt for event {promise.seq} of {history}, {but}"
        if house and promise.epoch < house.latest.epoch:
            detail += " The log was restored since."
        where = (self._job.shard, position, player_of(history), promise.seq)
        return Fault(FaultKind.RECEIPT_DENIED, detail, *where)

    def _unfinished(self, audited: Audited) -> Fault:
        player, shard = audited.player, self._job.shard
        detail = f"The history ends inside a command: {audited.due} must follow."
        return Fault(FaultKind.LOG_CUT, detail, shard, audited.position, player.id, player.head.seq)

    def _note(self, faults: list[Fault]) -> None:
        for fault in faults:
            self._results.note(fault, self._job.path.name, fault.position)
