"""One poll of `watch`: copy what is new, hold it to the checkpoints, and check every new event."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.metadata import version
from itertools import chain, islice
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ops.audit.served_log import ServedLog
from ops.audit.shard_files import copy_cosignatures
from ops.audit.watch.checking import STATES, ShardCheck, new_reuses
from ops.audit.watch.evidence import new_epoch, save_evidence
from ops.audit.watch.following import Forked, check_public_checkpoints, follow
from ops.audit.watch.mirror import Mirror
from ops.audit.watch.mirror_index import INDEX_FILE, MirrorIndex
from ops.audit.watch.polls import Poll
from ops.client.api import Refused
from ops.errors import CouldNotRun
from service.clock import Clock, now
from service.domain.audit.conduct.assessment import concern_of, faults_in
from service.domain.audit.conduct.concerns import Concern
from service.domain.audit.conduct.epochs import epoch_concerns
from service.domain.audit.reports.audit_report import Results
from service.domain.audit.rules.timing import CLOCK_ALLOWANCE, Clocks
from service.domain.audit.rules.witnessing import late_concerns, summary
from service.integrity import export_files as files
from service.integrity.verify.witness_check import WitnessCheck, dates_of
from service.log.checkpoints import Checkpoint
from service.log.notes import VerifierKey
from service.log.policy import Policy
from service.store.files.durable import locked, write_durably


class Trust(Struct, frozen=True):
    """What the auditor holds the log to. `allowance` is for the house's clocks, in seconds."""

    key: VerifierKey
    policy: Policy | None = None
    allowance: int = CLOCK_ALLOWANCE


class KeyRefused(CouldNotRun):
    """The server refused the auditor's key. `concern` is set if a restore ended it."""

    concern: Concern | None = None


class Watcher:
    def __init__(self, mirror: Mirror, served: ServedLog, trust: Trust, clock: Clock) -> None:
        self._mirror, self._index = mirror, mirror.index
        self._served, self._trust, self._clock = served, trust, clock
        self._checks = [ShardCheck(mirror, shard) for shard in mirror.shards]

    def poll(self) -> Poll:
        """Copy and check what is new. After a poll that gives `evidence`, do not poll again."""
        mirror, began = self._mirror, self._clock()
        try:
            trouble = self._copy()
        except Forked as fork:
            return self._report_fork(fork)
        outcome, policy = Poll(self._clock()), self._trust.policy
        self._checks += [ShardCheck(mirror, shard) for shard in mirror.shards[len(self._checks) :]]
        outcome.events = sum(shard.size for shard in mirror.shards)
        outcome.checked = outcome.events - sum(check.progress.checked for check in self._checks)
        outcome.unsigned = outcome.events - sum(shard.signed for shard in mirror.shards)
        unsigned = (islice(each.lines(each.signed), 1) for each in mirror.shards)
        outcome.unsigned_since = min(dates_of(chain.from_iterable(unsigned)), default=None)
        self._check_events(outcome)
        cosigned = self._check_witnesses(policy, began, trouble, outcome) if policy else []
        for concern in epoch_concerns(mirror.house(), cosigned):
            outcome.add_concern(self._index, (concern.kind, concern.at), concern)
        self._index.commit()
        outcome.count_earlier(self._index)
        return outcome

    def _copy(self) -> str | None:
        """Bring the mirror up to date. Gives the reason if the cosignatures were not served."""
        mirror, served, key = self._mirror, self._served, self._trust.key
        try:
            bounds = served.bounds()
        except Refused as refusal:
            epoch = check_public_checkpoints(mirror, served, key)
            if refusal.problem.get("status") not in (401, 403):
                raise
            error = KeyRefused(f"{refusal.message} Get an auditor's key from the house.")
            if epoch > mirror.house().latest.epoch:
                error.concern = new_epoch(epoch, "It lost no signed event that the mirror holds.")
            raise error from None
        follow(mirror, served, key, bounds)
        return copy_cosignatures(served.cosigned, bounds, mirror.folder)

    def _check_events(self, outcome: Poll) -> None:
        for check in self._checks:
            for faults, conduct in check.check_events(Clocks(outcome.at, self._trust.allowance)):
                outcome.add_faults(self._index, [*faults, *faults_in(conduct)])
                for topic, incidents in conduct.items():
                    outcome.add_concern(self._index, topic, concern_of(topic, incidents))
                self._index.commit()
        outcome.add_faults(self._index, new_reuses(self._mirror))

    def _check_witnesses(
        self, policy: Policy, began: str, trouble: str | None, outcome: Poll
    ) -> list[Checkpoint]:
        """Check the cosignatures, and give the checkpoints that were newly cosigned."""
        trust, results = self._trust, Results()
        check = WitnessCheck(policy, trust.key, self._mirror.house(), trust.allowance, results)
        cosigned = [each for shard in self._checks for each in shard.check_cosignatures(check)]
        outcome.add_faults(self._index, results.faults)
        # A quorum may yet come, so its lack is judged afresh in each poll and is not remembered.
        results.faults.clear()
        for shard in self._checks:
            shard.demand_quorum(check, began)
        cause = f" The server gave no cosignatures in this poll: {trouble}" if trouble else ""
        outcome.faults += [replace(each, detail=each.detail + cause) for each in results.faults]
        outcome.fault_count += len(results.faults)
        coverages = [shard.progress.coverage for shard in self._checks]
        for concern in late_concerns(coverages):
            outcome.add_concern(self._index, (concern.kind, concern.at), concern)
        outcome.witnessing = summary(coverages)
        return [each.checkpoint for each in cosigned]

    def _report_fork(self, fork: Forked) -> Poll:
        self._index.roll_back()
        for fault in fork.faults:  # without its detail, which changes as the other log grows
            self._index.remember(("fork", fault.kind, fault.shard), is_fault=True)
        self._index.commit()
        mirror, outcome = Mirror(self._mirror.folder, self._index), Poll(self._clock())
        folder, outcome.concerns = save_evidence(mirror, self._served, fork, outcome.at)
        outcome.events, outcome.evidence = sum(each.size for each in mirror.shards), str(folder)
        outcome.faults, outcome.concern_count = fork.faults, len(outcome.concerns)
        outcome.count_earlier(self._index)
        if not (report := folder / "report.json").exists():
            write_durably(report, msgspec.json.format(msgspec.json.encode(outcome)))
        return outcome


@contextmanager
def watching(
    folder: Path, served: ServedLog, trust: Trust, clock: Clock = now
) -> Iterator[Watcher]:
    if (folder / files.HISTORY_FILE).exists():
        raise CouldNotRun(f"{folder} holds one player's history. Choose another --mirror.")
    # What was checked by another version, or held to other keys or allowances, is checked again.
    basis = (version("fortunes-tower"), msgspec.json.schema_components(STATES), trust)
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(folder / files.events_file(0), wait=False))
        except BlockingIOError:
            raise CouldNotRun(f"Another `watch` or `export` is writing to {folder}.") from None
        try:
            index = MirrorIndex(folder, msgspec.json.encode(basis))
            with closing(index):
                yield Watcher(Mirror(folder, index), served, trust, clock)
        except sqlite3.Error as error:
            raise CouldNotRun(
                f"{folder / INDEX_FILE} cannot be used: {error}. If the disk has room, delete it:"
                " it is made again from the mirror."
            ) from None
