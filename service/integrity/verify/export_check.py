"""Check a whole export with nothing but a public key, and against notes kept from before."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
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
from service.domain.audit.rules.witnessing import Cosigned
from service.domain.events.house import DayClosed, LogRestored
from service.domain.house.timeline import Timeline
from service.integrity import export_files as files
from service.integrity.verify.evidence import Kept, authenticate
from service.integrity.verify.file_check import CheckFiles, FileJob, FileResult, Method
from service.integrity.verify.house_lines import house_lines, piece_together
from service.integrity.verify.summary import Examination, summarize
from service.integrity.verify.witness_check import WitnessCheck
from service.log.checkpoints import Checkpoint, read_checkpoint
from service.log.envelope import shard_of
from service.log.notes import InvalidNote, VerifierKey, open_note
from service.log.policy import Policy
from service.log.receipts import Promise


class ExportCheck:
    def __init__(self, folder: Path, key: VerifierKey, method: Method) -> None:
        self._folder, self._key, self._method, self._results = folder, key, method, Results()
        self._house_lines = house_lines(folder)
        self._house = piece_together(self._house_lines) or Timeline()
        self._shards = self._house.latest.shards or max(files.shards_in(folder)) + 1

    def run(
        self, kept: Sequence[Kept], policy: Policy | None, check_files: CheckFiles
    ) -> Examination:
        key, house, method, results = self._key, self._house, self._method, self._results
        self._check_folder()
        if fault := broken_chain(key, house):
            results.note(fault, files.events_file(0))
        results.counts["lost_log_keys"] = len(house.latest.chain_starts[1:])
        # The notes are read before the events, to know at which sizes the roots are needed.
        own = dict(self._own_checkpoints())
        if own and (fault := unnamed_key(key, house)):
            results.note(fault, files.events_file(0))
        evidence = authenticate(kept, every_key(key, house), results)
        witnesses = policy and WitnessCheck(policy, key, house, method.clocks.allowance, results)
        cosigned = list(self._cosigned(witnesses)) if witnesses else []
        known = [*evidence.checkpoints, *(each.checkpoint for each in chain(*cosigned))]

        jobs = list(self._jobs(own, known, evidence.promises))
        parts = check_files(jobs)
        checked = {job.shard: part for job, part in zip(jobs, parts, strict=True)}
        for shard in sorted(own.keys() & checked.keys()):
            self._hold_to(own[shard], checked[shard], "its checkpoint")
        for checkpoint in evidence.checkpoints:
            self._hold_to_kept(checkpoint, checked.get(checkpoint.shard))
        self._hold_to_house(checked)
        results.concerns += epoch_concerns(house, known)
        roots = {shard: part.roots.get for shard, part in checked.items()}
        witnessing = witnesses.check_export(self._folder, cosigned, roots) if witnesses else None
        self._hold_to_closed_days(parts)

        signed = own[0].size if 0 in own else 0
        house = piece_together(line for line in self._house_lines if line[0] <= signed) or house
        return summarize(store_of(key), house, parts, results, method, witnessing, [*own.values()])

    def _jobs(
        self, own: dict[int, Checkpoint], known: list[Checkpoint], promises: list[Promise]
    ) -> Iterator[FileJob]:
        for shard in range(self._shards):
            if (path := self._folder / files.events_file(shard)).exists():
                signed = own[shard].size if shard in own else 0
                receipts = [p for p in promises if shard_of(p.history, self._shards) == shard]
                sizes = {signed, *(each.size for each in known if each.shard == shard)}
                yield FileJob(path, self._method, signed, receipts, shard, self._house_lines, sizes)

    def _cosigned(self, witnesses: WitnessCheck) -> Iterator[list[Cosigned]]:
        for shard in range(self._shards):
            path = self._folder / files.cosignatures_file(shard)
            yield witnesses.read(shard, files.read_note(path) if path.exists() else "")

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
        """Check each shard against the sizes that the house recorded at closings and restores."""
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

    def _is_other_store(self) -> bool:
        return self._house.latest.store not in ("", store_of(self._key))

    def _note(self, kind: FaultKind, detail: str, shard: int, file: str | None = None) -> None:
        self._results.note(Fault(kind, detail, shard), file or files.events_file(shard))


def claimed_size(folder: Path, shard: int) -> int:
    """How many events a shard's checkpoint says that it signs. Its signature is not checked."""
    checkpoint = files.checkpoint_in(folder / files.checkpoint_file(shard))
    return checkpoint.size if checkpoint else 0
