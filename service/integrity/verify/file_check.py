"""Check one file of events in a single pass: chains, hands, balances, receipts and roots.

Every line is checked for faults, since `restore` loads them all. But anyone can append to a file,
so only the lines that a checkpoint signs count in any figure.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from math import inf
from pathlib import Path

from msgspec import Struct, field

from service.clock import local_day
from service.domain.audit.auditor import Audited, Auditor
from service.domain.audit.conduct.incidents import Conduct, waiting_players
from service.domain.audit.conduct.observer import Scrutiny
from service.domain.audit.conduct.returns import ParSheets
from service.domain.audit.faults import NONSENSE, Fault, FaultKind, Objection
from service.domain.audit.reports.audit_report import Results
from service.domain.audit.reports.takings import Takings
from service.domain.audit.rules.closed_days import Bookkeeper, DaySums
from service.domain.audit.rules.hands import check_open
from service.domain.audit.rules.timing import Clocks
from service.domain.audit.rules.uses import UseDigest, reuses
from service.domain.events.batch import Batch
from service.domain.events.player import HandSettled
from service.domain.events.records import Entry
from service.domain.events.redaction import as_readable
from service.domain.markets import UNKNOWN_HOME, Market, account_market, home_market
from service.domain.odds.randomness import Sample
from service.domain.odds.samples import RevealedHand, merged, sample_hands
from service.domain.player.state import Player
from service.integrity.export_files import read_lines
from service.integrity.use_index import scratch_index
from service.integrity.verify.house_lines import piece_together
from service.log.envelope import Line, player_of
from service.log.merkle import Milestones
from service.log.receipts import Promise

OnBytesRead = Callable[[int], object]  # told of each further count of bytes read

_EVENTS_A_BATCH = 128  # few enough to stay in the processor's cache once decoded
_EVENTS_A_FLUSH = 4096  # the tree and the index of uses both grow faster in large steps


class Method(Struct, frozen=True):
    """The options of a check. `count_cards`, for the tests of randomness, doubles its time."""

    clocks: Clocks
    par_sheets: ParSheets
    count_cards: bool = False
    scrutiny: Scrutiny = Scrutiny.SAMPLE


class FileJob(Struct, frozen=True):
    """All that a process needs to check a file.

    A checkpoint signs its first `signed` events. `sizes` are those whose roots are wanted. Only a
    player's own export `may_be_redacted`.
    """

    path: Path
    method: Method
    signed: int
    promises: list[Promise]
    shard: int = 0
    house_lines: list[Line] = []
    sizes: set[int] = set()
    may_be_redacted: bool = False


class FileResult(Struct):
    """What a file holds. The fields from `conduct` on are of its signed events alone.

    `waiting` says since when each open hand is open. `dates` are the first and the last.
    """

    results: Results = field(default_factory=Results)
    size: int = 0
    players: int = 0
    roots: dict[int, bytes] = {}
    day_sums: DaySums = {}
    conduct: Conduct = field(default_factory=Conduct)
    takings: dict[Market, Takings] = field(default_factory=lambda: defaultdict(Takings))
    samples: list[Sample] = []
    waiting: list[tuple[str, str]] = []
    reached: float = 0
    dates: list[str] = []


CheckFiles = Callable[[Sequence[FileJob]], list[FileResult]]


def check_file(job: FileJob, scratch: Path, progress: OnBytesRead) -> FileResult:
    """Check one file of events. An export's files share a `scratch` folder, for `note_reuses`."""
    return _FileCheck(job, scratch, progress).run()


def note_reuses(jobs: Sequence[FileJob], checked: Sequence[FileResult], scratch: Path) -> None:
    """Note each unique value that was used twice in the files, once all have been checked."""
    with scratch_index(scratch) as index:
        places = index.matches()
    shards = {shard for shard, _ in places}
    lines = (
        ((job.shard, position), as_readable(line)[0] if job.may_be_redacted else line)
        for job in jobs
        if job.shard in shards
        for position, line in enumerate(read_lines(job.path), 1)
        if (job.shard, position) in places
    )
    faults = list(reuses(lines))
    for job, found in zip(jobs, checked, strict=True):
        for fault in (each for each in faults if each.shard == job.shard):
            found.results.note(fault, job.path.name, fault.position)


class _FileCheck:
    def __init__(self, job: FileJob, scratch: Path, progress: OnBytesRead) -> None:
        house, method = piece_together(job.house_lines), job.method
        self._job, self._scratch, self._progress = job, scratch, progress
        self._auditor = Auditor(house, job.shard, method.clocks, scrutiny=method.scrutiny)
        self._home = home_market(house.latest) if house else UNKNOWN_HOME
        self._bookkeeper, self._tree = Bookkeeper(house, job.shard), Milestones(job.sizes)
        self._found = FileResult(roots=self._tree.roots, day_sums=self._bookkeeper.sums)
        self._uses, self._leaves = list[UseDigest](), list[bytes]()
        self._hands: list[RevealedHand] = []
        self._awaited: dict[tuple[str, int], list[Promise]] = defaultdict(list)
        for promise in job.promises:
            self._awaited[promise.history, promise.seq].append(promise)

    def run(self) -> FileResult:
        job, found, results = self._job, self._found, self._found.results
        lines = read_lines(job.path)
        self._check(islice(lines, job.signed), signed=True)
        self._sum_up_signed()
        self._check(lines, signed=False)
        players = self._players()
        self._note([self._unfinished(audited) for audited in players if audited.due])
        self._note([fault for audited in players for fault in self._impossible_rows(audited)])
        self._note([self._unkept(each) for awaited in self._awaited.values() for each in awaited])
        found.players, unsigned = len(players), found.size - results.counts["events"]
        results.counts.update(unsigned_events=unsigned, receipts=len(job.promises))
        results.faults.sort(key=lambda f: (f.position or inf, f.kind is FaultKind.WRONG_TIME))
        return found

    def _check(self, lines: Iterator[bytes], signed: bool) -> None:
        found = self._found
        while some := list(islice(lines, _EVENTS_A_BATCH)):
            batch = self._batch(some)
            checked, found.size = self._auditor.check(batch), batch.end
            self._note(checked.faults)
            if self._awaited:
                self._note(self._broken_promises(checked.entries))
            if signed and checked.entries and not found.dates:
                found.dates.append(min(entry.record.at for entry in checked.entries))
            for entry, player in checked.booked:
                self._book(entry, player, signed)
            self._uses += checked.uses
            self._leaves += batch.leaves
            if len(self._leaves) >= _EVENTS_A_FLUSH:
                self._flush()
            self._progress(sum(map(len, some)) + len(some))
        self._flush()

    def _batch(self, lines: list[bytes]) -> Batch:
        after = self._found.size
        batch = Batch(self._job.shard, after, list(enumerate(lines, after + 1)))
        if self._job.may_be_redacted:  # a redacted line stands for the hash of the original
            readable = {position: as_readable(line) for position, line in batch.lines}
            batch.lines = [(position, line) for position, (line, _) in readable.items()]
            batch.leaves = [leaf for _, leaf in readable.values()]
        return batch

    def _book(self, entry: Entry, player: Player, signed: bool) -> None:
        event, at, hand = entry.record.data, entry.record.at, player.hand
        market, day = account_market(self._home, player), local_day(at, player.time_zone)
        self._bookkeeper.add(entry, hand, market, day)
        if signed and hand and isinstance(event, HandSettled):
            self._found.takings[market].add(hand, day)
            self._found.results.counts["hands" if event.server_seed else "lost_seeds"] += 1
            if self._job.method.count_cards and event.server_seed:
                self._hands.append(RevealedHand(hand.bet, hand.rows, event.server_seed))

    def _flush(self) -> None:
        self._tree.extend(self._leaves)
        if self._uses:
            with scratch_index(self._scratch) as index:
                index.add(self._uses)
        self._found.samples = merged(self._found.samples + sample_hands(self._hands))
        self._leaves, self._uses, self._hands = [], [], []

    def _sum_up_signed(self) -> None:
        auditor, found, players = self._auditor, self._found, [a.player for a in self._players()]
        found.results.counts.update(
            events=found.size,
            players=len(players),
            open_hands=sum(player.open_hand is not None for player in players),
            owed_to_wallets=sum(bool(player.wallet and player.wallet.owed) for player in players),
            no_house=0 if auditor.house else len(players),
            lost_house_events=auditor.excused,
            demo_commands=auditor.untimed,
        )
        found.conduct, found.reached = auditor.observer.conduct, auditor.reached.time
        found.waiting = list(waiting_players(players))
        if auditor.histories:
            found.dates.append(max(each.player.head.at for each in auditor.histories.values()))

    def _players(self) -> list[Audited]:
        return [each for name, each in self._auditor.histories.items() if player_of(name)]

    def _impossible_rows(self, audited: Audited) -> Iterator[Fault]:
        player = audited.player
        if (hand := player.open_hand) and hand.rows:
            where = (self._job.shard, audited.position, player.id, player.head.seq, hand.number)
            try:
                check_open(hand, self._auditor.money)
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
            self._found.results.note(fault, self._job.path.name, fault.position)
