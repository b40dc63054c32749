"""Check a whole export with nothing but a public key, and against notes kept from before."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from itertools import zip_longest
from pathlib import Path

from service.domain.audit.conduct.epochs import epoch_concerns
from service.domain.audit.faults import RESTORABLE, Fault, FaultKind
from service.domain.audit.reports.audit_report import Results
from service.domain.audit.rules.closed_days import days_cut_short, wrong_totals
from service.domain.audit.rules.trust import (
    broken_chain,
    every_key,
    keys_in_force,
    store_of,
    unnamed_key,
)
from service.domain.events.house import DayClosed, LogRestored
from service.domain.house.timeline import Timeline
from service.integrity import export_files as files
from service.integrity.verify.evidence import Kept, authenticate
from service.integrity.verify.file_check import FileJob, FileResult, Method, note_reuses
from service.integrity.verify.house_lines import house_lines, piece_together
from service.integrity.verify.summary import Examination, summarize
from service.integrity.verify.witness_check import ExportWitnessCheck, WitnessCheck
from service.log.checkpoints import Checkpoint, read_checkpoint
from service.log.envelope import shard_of
from service.log.notes import InvalidNote, VerifierKey, open_note
from service.log.policy import Policy

RunJobs = Callable[[Sequence[FileJob]], list[FileResult]]


class ExportCheck:
    def __init__(self, folder: Path, key: VerifierKey, method: Method) -> None:
        self._method = method
        self._folder, self._key, self._results = folder, key, Results()
        self._house_lines = list(house_lines(folder))
        self._house = piece_together(self._house_lines) or Timeline()
        self._shards = self._house.latest.shards or max(files.shards_in(folder)) + 1

    def run(
        self, kept: Sequence[Kept], scratch: Path, run_jobs: RunJobs, policy: Policy | None
    ) -> Examination:
        self._check_folder()
        if fault := broken_chain(self._key, self._house):
            self._results.note(fault, files.events_file(0))
        self._results.counts["lost_log_keys"] = len(self._house.latest.chain_starts[1:])
        own = dict(self._own_checkpoints())
        signed = {shard: checkpoint.size for shard, checkpoint in own.items()}
        if own and (fault := unnamed_key(self._key, self._house)):
            self._results.note(fault, files.events_file(0))
        evidence = authenticate(kept, every_key(self._key, self._house), self._results)
        witnesses = self._witness_check(policy) if policy else None
        known = [*evidence.checkpoints, *(witnesses.checkpoints if witnesses else ())]
        jobs = [
            FileJob(
                path,
                self._method,
                scratch,
                signed.get(shard, 0),
                [p for p in evidence.promises if shard_of(p.history, self._shards) == shard],
                shard,
                self._house_lines,
                {each.size for each in (*own.values(), *known) if each.shard == shard},
            )
            for shard in range(self._shards)
            if (path := self._folder / files.events_file(shard)).exists()
        ]
        checked = dict(zip((job.shard for job in jobs), run_jobs(jobs), strict=True))
        for shard in sorted(own.keys() & checked.keys()):
            self._hold_to(own[shard], checked[shard], "its checkpoint")
        for checkpoint in evidence.checkpoints:
            self._hold_to_kept(checkpoint, checked.get(checkpoint.shard))
        self._hold_to_house(checked)
        self._results.concerns += epoch_concerns(self._house, known)
        roots = {shard: result.roots for shard, result in checked.items()}
        witnessing = witnesses.run(roots, self._results) if witnesses else None
        note_reuses(jobs, scratch, self._results)
        store, parts = store_of(self._key), list(checked.values())
        self._hold_to_closed_days(parts)
        house = piece_together(line for line in self._house_lines if line[0] <= signed.get(0, 0))
        found = parts, self._results, self._method, witnessing, list(own.values())
        return summarize(store, house or self._house, *found)

    def _check_folder(self) -> None:
        house = self._house.latest
        if not house.store and (self._folder / files.events_file(0)).exists():
            self._note(FaultKind.UNREADABLE, "The house's StoreCreated is not in shard 0.", 0)
        if self._is_other_store():
            detail = f"This export is of store {house.store}, under another log key than the given."
            self._results.note(Fault(FaultKind.BAD_SIGNATURE, detail))
        for shard in sorted(files.shards_in(self._folder) | set(range(self._shards))):
            if shard >= self._shards:
                self._note(FaultKind.WRONG_SHARD, f"The store has {self._shards} shards.", shard)
                continue
            for name in (files.events_file(shard), files.checkpoint_file(shard)):
                if not (self._folder / name).exists():
                    self._note(FaultKind.MISSING_SHARD, "The file is missing.", shard, name)

    def _own_checkpoints(self) -> Iterator[tuple[int, Checkpoint]]:
        keys = keys_in_force(self._key, self._house, claimed_size(self._folder, 0))
        for shard in range(0 if self._is_other_store() else self._shards):
            name = files.checkpoint_file(shard)
            try:
                note = files.read_note(self._folder / name)
                if (checkpoint := read_checkpoint(note)).shard == shard:
                    open_note(note, keys)
            except FileNotFoundError:
                continue
            except InvalidNote as error:
                blind = "" if self._house.entries else " Only shard 0 could name a later key."
                self._note(FaultKind.BAD_SIGNATURE, f"{error}{blind}", shard, name)
                continue
            if (checkpoint.store, checkpoint.shard) != (store_of(self._key), shard):
                detail = f"This checkpoint is of shard {checkpoint.shard} of {checkpoint.store}."
                self._note(FaultKind.WRONG_SHARD, detail, shard, name)
            elif self._house.entries and checkpoint.epoch > self._house.latest.epoch:
                detail = (
                    f"The house's history lacks the restore that began epoch {checkpoint.epoch}."
                )
                self._note(FaultKind.LOG_CUT, detail, shard, name)
            else:
                yield shard, checkpoint

    def _hold_to_kept(self, checkpoint: Checkpoint, result: FileResult | None) -> None:
        restored = checkpoint.epoch < self._house.latest.epoch
        if result:
            self._results.counts["checkpoints"] += 1
            kept = f"a checkpoint kept from before{' a restore' * restored}"
            self._hold_to(checkpoint, result, kept)
        elif checkpoint.shard >= self._shards:
            self._note(FaultKind.MISSING_SHARD, "A kept checkpoint signs it.", checkpoint.shard)

    def _hold_to(self, checkpoint: Checkpoint, result: FileResult, signer: str) -> None:
        size, shard = checkpoint.size, checkpoint.shard
        if result.size < size:
            detail = f"The file has {result.size} events, and {signer} signs {size}."
            self._note(FaultKind.LOG_CUT, detail, shard)
        elif result.roots[size] != checkpoint.root:
            detail = f"The first {size} events are not those that {signer} signs."
            self._note(FaultKind.WRONG_ROOT, detail, shard)

    def _hold_to_house(self, checked: dict[int, FileResult]) -> None:
        """The house records every shard's size when it closes a day or is restored."""
        sizes: Sequence[int] = ()
        for entry in self._house.entries:
            if isinstance(event := entry.record.data, LogRestored):
                self._results.counts["lost_in_restore"] += len(event.checkpoints)
                sizes = event.sizes
            elif isinstance(event, DayClosed):  # only a restore takes a size back
                sizes = list(map(max, zip_longest(sizes, event.sizes, fillvalue=0)))
        for shard, size in enumerate(sizes):
            if shard in checked and checked[shard].size < size:
                detail = f"The file has {checked[shard].size} events; the house counted {size}."
                self._note(FaultKind.LOG_CUT, detail, shard)

    def _hold_to_closed_days(self, parts: Sequence[FileResult]) -> None:
        self._results.counts["days_cut_short"] = days_cut_short(self._house)
        # Where an event is at fault, the sums would only repeat that.
        found = [self._results, *(part.results for part in parts)]
        if all(each.fault_counts.keys() <= RESTORABLE for each in found):
            for fault in wrong_totals(self._house, [part.day_sums for part in parts]):
                self._results.note(fault, files.events_file(0), fault.position)

    def _witness_check(self, policy: Policy) -> ExportWitnessCheck:
        keys = every_key(self._key, self._house)
        allowance = timedelta(seconds=self._method.clocks.allowance)
        check = WitnessCheck(policy, self._house.latest, keys, self._results, allowance)
        return ExportWitnessCheck(self._folder, self._shards, check)

    def _is_other_store(self) -> bool:
        return self._house.latest.store not in ("", store_of(self._key))

    def _note(self, kind: FaultKind, detail: str, shard: int, file: str | None = None) -> None:
        self._results.note(Fault(kind, detail, shard), file or files.events_file(shard))


def claimed_size(folder: Path, shard: int) -> int:
    """How many events a shard's checkpoint says that it signs. Its signature is not checked."""
    checkpoint = files.checkpoint_in(folder / files.checkpoint_file(shard))
    return checkpoint.size if checkpoint else 0
