"""Check one file of events in a single pass: chains, hands, balances, receipts and roots.

Every line is checked for faults, since `restore` loads them all. But anyone can append to a file,
so only the lines that a checkpoint signs count in any figure.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from math import inf
from pathlib import Path

from msgspec import Struct

from service.domain.audit.auditor import Auditor, Checked
from service.domain.audit.conduct.incidents import Conduct, waiting_players
from service.domain.audit.faults import NONSENSE, Fault, FaultKind, Objection
from service.domain.audit.history_rules import Audited
from service.domain.audit.reports.audit_report import Results
from service.domain.audit.reports.takings import Takings
from service.domain.audit.rules.closed_days import Accounts, Bookkeeper, DaySums
from service.domain.audit.rules.hands import check_open
from service.domain.audit.rules.timing import Clocks
from service.domain.audit.rules.uses import UseDigest, reuses
from service.domain.events.batch import Batch
from service.domain.events.records import Entry
from service.domain.events.redaction import as_readable
from service.domain.markets import UNKNOWN_HOME, Market, account_market, home_market
from service.domain.odds.dealt import PlayedHand
from service.domain.odds.randomness import Sample
from service.domain.odds.samples import TOWERS_AT_ONCE, merged, sample_hands
from service.integrity.export_files import read_lines
from service.integrity.use_index import scratch_index
from service.integrity.verify.house_lines import piece_together
from service.log.envelope import player_of
from service.log.merkle import Milestones
from service.log.receipts import Promise

OnBytesRead = Callable[[int], object]  # told of each further count of bytes read

_EVENTS_AT_ONCE = 4096  # the tree and the index of uses both grow faster in large steps


class FileJob(Struct, frozen=True):
    """All that a process needs to check a file.

    A checkpoint signs its first `signed` events. `sizes` are those whose roots are wanted. Only a
    player's own export `may_be_redacted`.
    """

    path: Path
    shard: int
    signed: int
    house_lines: list[tuple[int, bytes]]
    sizes: set[int]
    promises: list[Promise]
    scratch: Path
    clocks: Clocks
    count_cards: bool
    weigh_all: bool
    may_be_redacted: bool = False


class Figures(Struct, frozen=True):
    """What a file's signed events add up to.

    `waiting` says since when each open hand is open. `dates` are the first and the last.
    """

    counts: Counter[str]
    conduct: Conduct
    takings: dict[Market, Takings]
    samples: list[Sample]
    waiting: list[tuple[str, str]]
    reached: float
    dates: list[str]


class FileResult(Struct, frozen=True):
    """`size` and `players` count unsigned events too."""

    results: Results
    size: int
    players: int
    roots: dict[int, bytes]
    day_sums: DaySums
    figures: Figures


def check_file(job: FileJob, progress: OnBytesRead) -> FileResult:
    check = _FileCheck(job)
    for lines in read_lines(job.path):
        check.take(lines)
        progress(sum(map(len, lines)) + len(lines))
    return check.result()


def note_reuses(jobs: Sequence[FileJob], scratch: Path, results: Results) -> None:
    """Look across the files, once all have been checked."""
    with scratch_index(scratch) as index:
        places = index.matches()
    shards, names = {shard for shard, _ in places}, {job.shard: job.path.name for job in jobs}
    lines = (
        ((job.shard, position), as_readable(line)[0] if job.may_be_redacted else line)
        for job in jobs
        if job.shard in shards
        for position, line in enumerate(chain.from_iterable(read_lines(job.path)), 1)
        if (job.shard, position) in places
    )
    for fault in reuses(lines):
        results.note(fault, names[fault.shard or 0], fault.position)


class _Tally:
    """The sums of the figures of the events that it is shown."""

    def __init__(self, count_cards: bool, home: Market) -> None:
        self._counts, self._first_date, self._home = Counter[str](), "", home
        self._takings: dict[Market, Takings] = defaultdict(Takings)
        self._count_cards = count_cards
        self._samples: list[Sample] = []
        self._unsampled: list[PlayedHand] = []

    def add(self, checked: Checked, accounts: Accounts) -> None:
        if checked.entries and not self._first_date:
            self._first_date = min(entry.record.at for entry in checked.entries)
        for position, hand in checked.settled:
            account = accounts[position]
            self._takings[account_market(self._home, account)].add(hand, account.time_zone)
            if not (hand.settled and hand.settled.server_seed):
                self._counts["lost_seeds"] += 1
                continue
            self._counts["hands"] += 1
            if self._count_cards:
                self._unsampled.append(PlayedHand("", hand.at, hand.bet, hand.rows, hand.settled))
        if len(self._unsampled) >= TOWERS_AT_ONCE:
            self._sample()

    def figures(self, auditor: Auditor, events: int) -> Figures:
        """The `auditor` must have checked the same `events`, and no more."""
        self._sample()
        players = [each.player for name, each in auditor.histories.items() if player_of(name)]
        counts = self._counts + Counter(
            events=events,
            players=len(players),
            open_hands=sum(player.open_hand is not None for player in players),
            owed_to_wallets=sum(bool(player.wallet and player.wallet.owed) for player in players),
            no_house=0 if auditor.house else len(players),
            lost_house_events=auditor.rules.excused,
            demo_commands=auditor.rules.untimed,
        )
        last_dates = [audited.player.head.at for audited in auditor.histories.values()]
        return Figures(
            counts=counts,
            conduct=Conduct(auditor.conduct),
            takings=self._takings,
            samples=self._samples,
            waiting=list(waiting_players(players)),
            reached=auditor.reached.time,
            dates=[self._first_date, max(last_dates)] if last_dates else [],
        )

    def _sample(self) -> None:
        self._samples, self._unsampled = merged(self._samples + sample_hands(self._unsampled)), []


class _FileCheck:
    def __init__(self, job: FileJob) -> None:
        self._job, self._uses, self._results = job, list[UseDigest](), Results()
        house = piece_together(job.house_lines)
        self._auditor = Auditor(house, job.shard, job.clocks, weigh_all=job.weigh_all)
        self._bookkeeper = Bookkeeper(house, job.shard)
        self._size, self._tree, self._leaves = 0, Milestones(job.sizes), list[bytes]()
        self._tally = _Tally(job.count_cards, home_market(house.latest) if house else UNKNOWN_HOME)
        self._figures: Figures | None = None  # set once the signed events have ended
        self._awaited: dict[tuple[str, int], list[Promise]] = {}
        for promise in job.promises:
            self._awaited.setdefault((promise.history, promise.seq), []).append(promise)

    def take(self, lines: list[bytes]) -> None:
        signed = max(self._job.signed - self._size, 0)
        self._tally.add(*self._check(lines[:signed]))
        if unsigned := lines[signed:]:
            self._figures = self._signed_figures()
            self._check(unsigned)

    def result(self) -> FileResult:
        self._flush()
        players = [each for name, each in self._auditor.histories.items() if player_of(name)]
        self._note([self._unfinished(audited) for audited in players if audited.due])
        self._note([fault for audited in players for fault in self._impossible_rows(audited)])
        self._note([self._unkept(each) for awaited in self._awaited.values() for each in awaited])
        figures, results = self._signed_figures(), self._results
        results.counts.update(
            figures.counts,
            unsigned_events=self._size - figures.counts["events"],
            receipts=len(self._job.promises),
        )
        results.faults.sort(key=lambda f: (f.position or inf, f.kind is FaultKind.WRONG_TIME))
        roots, day_sums = self._tree.roots, self._bookkeeper.sums
        return FileResult(results, self._size, len(players), roots, day_sums, figures)

    def _signed_figures(self) -> Figures:
        return self._figures or self._tally.figures(self._auditor, self._size)

    def _check(self, lines: list[bytes]) -> tuple[Checked, Accounts]:
        batch = self._batch(lines)
        checked, self._size = self._auditor.check(batch), batch.end
        self._note(checked.faults)
        if self._awaited:
            self._note(self._broken_promises(checked.entries))
        accounts = self._accounts(checked)
        self._bookkeeper.add_hands(checked.settled, accounts)
        self._bookkeeper.add_transfers(checked.entries, accounts)
        self._uses += checked.uses
        self._leaves += batch.leaves
        if len(self._leaves) >= _EVENTS_AT_ONCE:
            self._flush()
        return checked, accounts

    def _accounts(self, checked: Checked) -> Accounts:
        histories = self._auditor.histories
        return {each.position: histories[each.record.history].player for each in checked.entries}

    def _batch(self, lines: list[bytes]) -> Batch:
        batch = Batch(self._job.shard, self._size, list(enumerate(lines, self._size + 1)))
        if self._job.may_be_redacted:  # a redacted line stands for the hash of the original
            readable = {position: as_readable(line) for position, line in batch.lines}
            batch.lines = [(position, line) for position, (line, _) in readable.items()]
            batch.leaves = [leaf for _, leaf in readable.values()]
        return batch

    def _flush(self) -> None:
        self._tree.extend(self._leaves)
        with scratch_index(self._job.scratch) as index:
            index.add(self._uses)
        self._leaves, self._uses = [], []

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

    def _note(self, faults: Iterable[Fault]) -> None:
        for fault in faults:
            self._results.note(fault, self._job.path.name, fault.position)
