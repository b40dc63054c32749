"""Run the checks of an export, a process to a shard."""

import multiprocessing
import os
import sqlite3
import sys
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, wait
from functools import partial
from pathlib import Path

import click

from ops.audit.par_sheets import TrueReturns
from ops.errors import CouldNotRun
from service.clock import now
from service.domain.audit.conduct.observer import Scrutiny
from service.domain.audit.reports.audit_report import AuditReport
from service.domain.audit.rules.timing import Clocks
from service.integrity.export_files import HISTORY_FILE, shards_in
from service.integrity.verify.evidence import read_kept
from service.integrity.verify.export_check import ExportCheck
from service.integrity.verify.file_check import (
    FileJob,
    FileResult,
    Method,
    OnBytesRead,
    check_file,
    note_reuses,
)
from service.integrity.verify.history_check import check_history
from service.integrity.verify.summary import Examination
from service.log.notes import VerifierKey
from service.log.policy import Policy

_WORTH_A_PROCESS = 4 << 20  # bytes; less is checked before a process has started


def verify_export(
    folder: Path,
    log_key: str,
    kept_files: Iterable[Path] = (),
    processes: int | None = None,
    policy: Policy | None = None,
    scrutiny: Scrutiny = Scrutiny.SAMPLE,
) -> AuditReport:
    """Verify an export, with the usual allowance for clocks and no simulation of decks."""
    method = Method(Clocks(now()), TrueReturns(), scrutiny=scrutiny)
    return examine_export(folder, log_key, method, kept_files, processes, policy).report


def examine_export(
    folder: Path,
    log_key: str,
    method: Method,
    kept_files: Iterable[Path] = (),
    processes: int | None = None,
    policy: Policy | None = None,
) -> Examination:
    """Check a whole export or one player's, and hold it to the notes in `kept_files`."""
    key, check_files = VerifierKey.parse(log_key), partial(_check_files, processes=processes)
    kept = [note for path in kept_files for note in read_kept(path)]
    if shards_in(folder):
        return ExportCheck(folder, key, method).run(kept, policy, check_files)
    if (folder / HISTORY_FILE).exists():
        if policy:
            raise CouldNotRun("Only an export of a whole store can be held to --policy.")
        return check_history(folder, key, kept, method, check_files)
    raise CouldNotRun(f"{folder} is no export: it has no shard-0000.jsonl and no {HISTORY_FILE}.")


def _check_files(jobs: Sequence[FileJob], processes: int | None) -> list[FileResult]:
    total = sum(job.path.stat().st_size for job in jobs)
    worthwhile = min(os.cpu_count() or 1, 1 + total // _WORTH_A_PROCESS)
    processes = min(processes or worthwhile, len(jobs))
    hidden = not sys.stderr.isatty()
    progress = click.progressbar(length=total, label="Verifying", file=sys.stderr, hidden=hidden)
    with tempfile.TemporaryDirectory(prefix="fortunes-tower-") as folder, progress:
        scratch = Path(folder)
        try:
            if processes > 1:
                checked = _check_apart(jobs, scratch, progress.update, processes)
            else:
                checked = [check_file(job, scratch, progress.update) for job in jobs]
            note_reuses(jobs, checked, scratch)
        except (sqlite3.Error, BrokenExecutor) as error:
            raise CouldNotRun(f"The check stopped. Is memory or TMPDIR full? ({error})") from None
    return checked


def _check_apart(
    jobs: Sequence[FileJob], scratch: Path, progress: OnBytesRead, processes: int
) -> list[FileResult]:
    context = multiprocessing.get_context("spawn")  # a fork would copy other threads' locks
    reader, writer = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(processes, context)
    try:
        check = partial(check_file, scratch=scratch, progress=writer.send)
        largest_first = sorted(jobs, key=lambda job: -job.path.stat().st_size)
        futures = {job.shard: pool.submit(check, job) for job in largest_first}
        running = set(futures.values())
        while running:
            running = wait(running, timeout=0.1).not_done
            while reader.poll():
                progress(reader.recv())
        return [futures[job.shard].result() for job in jobs]
    finally:
        reader.close()  # after an interrupt, this stops the others at their next report
        writer.close()
        pool.shutdown(cancel_futures=True)
