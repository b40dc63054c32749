"""Check one file of events in a single pass: chains, hands, balances, receipts and roots."""

from collections.abc import Callable, Iterator
from contextlib import closing
from math import inf
from pathlib import Path

from msgspec import Struct

from service.adapters.files.export_files import read_lines
from service.adapters.files.repeats import Uses
from service.app.verify.house_lines import piece_together
from service.domain.audit.auditor import Auditor
from service.domain.audit.conduct import Conduct, waiting_players
from service.domain.audit.faults import NONSENSE, Fault, FaultKind, Objection
from service.domain.audit.hands import check_open
from service.domain.audit.history_rules import Audited, Settled
from service.domain.audit.report import Results
from service.domain.audit.takings import Bookkeeper, Takings
from service.domain.audit.timing import Clocks
from service.domain.events.records import Entry
from service.domain.odds.dealt import PlayedHand
from service.domain.odds.randomness import Sample
from service.domain.odds.samples import TOWERS_AT_ONCE, merged, sample_hands
from service.log.envelope import leaf_hashes, player_of
from service.log.merkle import Milestones
from service.log.receipts import Promise

OnBytesRead = Callable[[int], object]  # told of each further count of bytes read

_LEAVES_AT_ONCE = 4096  # the tree grows faster by large, complete subtrees


class FileJob(Struct, frozen=True):
    """All that a process needs to check a file. `sizes` are those whose roots are wanted."""

    path: Path
    shard: int
    house_lines: list[tuple[int, bytes]]
    sizes: set[int]
    promises: list[Promise]
    scratch: Path
    clocks: Clocks
    count_cards: bool


class FileResult(Struct, frozen=True):
    """`waiting` says since when each open hand is open. `dates` are the first and the last."""

    results: Results
    size: int
    roots: dict[int, bytes]
    conduct: Conduct
    takings: Takings
    samples: list[Sample]
    waiting: list[tuple[str, str]]
    reached: float
    dates: list[str]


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
        house = piece_together(job.house_lines)
        self._auditor = Auditor(house, job.shard, {}, job.clocks)
        self._bookkeeper = Bookkeeper(house, job.shard)
        self._tree, self._leaves = Milestones(job.sizes), list[bytes]()
        self._samples: list[Sample] = []
        self._uncounted: list[PlayedHand] = []
        self._first_date = ""
        self._awaited: dict[tuple[str, int], list[Promise]] = {}
        for promise in job.promises:
            self._awaited.setdefault((promise.history, promise.seq), []).append(promise)

    def take(self, lines: list[bytes]) -> None:
        auditor, leaves = self._auditor, leaf_hashes(lines)
        first = self._tree.size + len(self._leaves) + 1
        entries = auditor.read(range(first, first + len(lines)), lines, leaves)
        self._count_hands(auditor.check(entries))
        self._bookkeeper.add_transfers(entries)
        self._uses.add(entries)
        self._leaves += leaves
        if len(self._leaves) >= _LEAVES_AT_ONCE:
            self._tree.extend(self._leaves)
            self._leaves = []
        if entries and not self._first_date:
            self._first_date = min(entry.record.at for entry in entries)
        if self._awaited:
            auditor.faults += self._broken_promises(entries)
        self._note(auditor.faults)
        auditor.faults.clear()

    def result(self) -> FileResult:
        auditor, tree = self._auditor, self._tree
        tree.extend(self._leaves)
        self._count_cards()
        players = [each for history, each in auditor.histories.items() if player_of(history)]
        self._note([self._unfinished(audited) for audited in players if audited.due])
        self._note([fault for audited in players for fault in self._impossible_rows(audited)])
        self._note([self._unkept(each) for awaited in self._awaited.values() for each in awaited])
        self._results.counts.update(
            events=tree.size,
            players=len(players),
            open_hands=sum(audited.player.open_hand is not None for audited in players),
            owed_to_wallets=sum(
                bool(audited.player.wallet and audited.player.wallet.owed) for audited in players
            ),
            no_house=0 if auditor.house else len(players),
            receipts=len(self._job.promises),
            lost_house_events=auditor.rules.excused,
            demo_commands=auditor.rules.untimed,
        )
        # A hand's faults are found at its end, and so after some that lie further on.
        self._results.faults.sort(key=lambda f: (f.position or inf, f.kind is FaultKind.WRONG_TIME))
        last_dates = [audited.player.head.at for audited in auditor.histories.values()]
        return FileResult(
            results=self._results,
            size=tree.size,
            roots=tree.roots,
            conduct=auditor.conduct,
            takings=self._bookkeeper.takings(),
            samples=self._samples,
            waiting=list(waiting_players(audited.player for audited in players)),
            reached=auditor.reached.time,
            dates=[self._first_date, max(last_dates)] if last_dates else [],
        )

    def _count_hands(self, settled: Settled) -> None:
        self._bookkeeper.add_hands(settled)
        revealed = [(h, h.settled) for _, h in settled if h.settled and h.settled.server_seed]
        self._results.counts["hands"] += len(revealed)
        self._results.counts["lost_seeds"] += len(settled) - len(revealed)
        if self._job.count_cards:
            self._uncounted += (PlayedHand("", h.at, h.bet, h.rows, end) for h, end in revealed)
            if len(self._uncounted) >= TOWERS_AT_ONCE:
                self._count_cards()

    def _count_cards(self) -> None:
        self._samples, self._uncounted = merged(self._samples + sample_hands(self._uncounted)), []

    def _impossible_rows(self, audited: Audited) -> Iterator[Fault]:
        player = audited.player
        if (hand := player.open_hand) and hand.rows:
            where = (self._job.shard, audited.position, player.id, player.head.seq, hand.number)
            try:
                check_open(hand, self._auditor.rules.money)
            except Objection as objection:
                yield Fault(objection.kind, str(objection), *where)
            except NONSENSE:
                yield Fault(FaultKind.WRONG_CARD, "No deck deals the recorded rows.", *where)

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
