"""Check one player's download: their events, the house's receipt for the last, and its proof."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from service.domain.audit.faults import Fault, FaultKind
from service.domain.audit.reports.audit_report import Results
from service.domain.audit.reports.proofs import EventsProof, HistoryProof
from service.domain.audit.rules.trust import store_of, successors
from service.domain.events.redaction import redaction_in
from service.domain.house.timeline import Timeline
from service.integrity.export_files import HISTORY_FILE, PROOF_FILE, read_lines, read_note
from service.integrity.verify.evidence import Kept, authenticate
from service.integrity.verify.file_check import CheckFiles, FileJob, Method
from service.integrity.verify.summary import Examination, summarize
from service.log.checkpoints import open_checkpoint
from service.log.merkle import is_included
from service.log.notes import InvalidNote, VerifierKey
from service.log.receipts import Promise
from service.refusals import InvalidValue


def check_history(
    folder: Path, key: VerifierKey, kept: Sequence[Kept], method: Method, check_files: CheckFiles
) -> Examination:
    results, proof = Results(), read_proof(folder / PROOF_FILE)
    keys = successors(key, proof.rotations)
    own = authenticate([Kept(proof.receipt.note, PROOF_FILE, 1)], keys, results).promises
    evidence = authenticate(kept, keys, results)
    if evidence.checkpoints:
        raise InvalidValue("One history can be held to receipts, but not to checkpoints.")
    history = own[0].history if own else proof.receipt.history
    promises = [promise for promise in evidence.promises if promise.history == history]
    signed = 0
    if own and proof.inclusion and _is_proven(own[0], proof.inclusion, keys):
        signed = own[0].seq
    elif proof.inclusion or not (own or results.faults):
        detail = "The proof does not lead from the last event to a checkpoint of this store."
        results.note(Fault(FaultKind.WRONG_ROOT, detail), PROOF_FILE)
    _check_redactions(path := folder / HISTORY_FILE, keys, results)
    job = FileJob(path, method, signed, own + promises, may_be_redacted=True)
    (result,) = check_files([job])
    results.counts.update(receipts=-len(own), other_receipts=len(evidence.promises) - len(promises))
    if result.players > 1:
        detail = f"Not every event is of {history}."
        results.note(Fault(FaultKind.WRONG_SHARD, detail), HISTORY_FILE)
    # A line of this file is no position in a shard.
    placeless = {"shard": None, "position": None}
    for each in (result.results, results):
        each.faults = [msgspec.structs.replace(fault, **placeless) for fault in each.faults]
    return summarize(store_of(key), Timeline(), [result], results, method)


def read_proof(path: Path) -> HistoryProof:
    try:
        return msgspec.json.decode(read_note(path), type=HistoryProof)
    except (ValueError, RecursionError) as error:
        raise InvalidValue(f"{path} cannot be read: {error}. Export it again.") from None


def _check_redactions(path: Path, keys: list[VerifierKey], results: Results) -> None:
    for number, line in enumerate(read_lines(path), 1):
        if redaction := redaction_in(line):
            results.counts["redacted_events"] += 1
            try:
                redaction.check(keys)
            except InvalidNote as error:
                results.note(Fault(FaultKind.BAD_SIGNATURE, str(error)), HISTORY_FILE, number)


def _is_proven(promise: Promise, inclusion: EventsProof, keys: list[VerifierKey]) -> bool:
    try:
        (event,) = inclusion.events
        checkpoint = open_checkpoint(inclusion.checkpoint, keys)
        path = [bytes.fromhex(node) for node in event.proof]
    except (InvalidNote, ValueError):
        return False
    leaf = bytes.fromhex(promise.hash)
    return is_included(leaf, event.position - 1, checkpoint.size, checkpoint.root, path)
