"""Which line of a statement speaks of which transfer.

Each line pairs with at most one transfer, the closest fit first, in time proportional to their
number. Completed payments choose first, so a failed try never takes the place of its retry.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from service.domain.ledger.period import Period
from service.statements.matching.entries import UNDONE, LoggedTransfer, StatementLine

Entry = StatementLine | LoggedTransfer
Pair = tuple[StatementLine, LoggedTransfer]


class Pairing:
    """Pairs lines with transfers. `sure` has the exact matches whose reference is unique.

    The few other entries form `pairs`, or are left in `payments`, `reversals` and `transfers`.
    Fees, and lines whose money did not move, are in `ignored` unless we have their transfer.
    """

    def __init__(
        self, lines: Sequence[StatementLine], transfers: Sequence[LoggedTransfer], period: Period
    ):
        self._players = {each.player for each in transfers}
        self._spelled = {loose(player): player for player in self._players}
        self.sure, lines, rest = _set_apart(lines, transfers, period)
        self.transfers = sorted(
            rest, key=lambda each: (each.date not in period, each.at, each.reference, each.player)
        )
        self.pairs: dict[StatementLine, LoggedTransfer] = {}
        groups = defaultdict(list)
        for line in sorted(_with_undoings(lines), key=lambda line: line.date not in period):
            groups[_group_of(line)].append(line)
        self.payments = self._pair_payments(groups["paid"])
        self.reversals = self._pair_reversals(groups["reversal"], transfers, period)
        self.ignored = groups["ignored"]
        for line in self._pair_payments(groups["unpaid"]):
            # Money that left under a status such as `chargeback` undoes an earlier payment.
            takes_back = (line.status, line.type) == ("reversed", "withdrawal")
            (self.reversals if takes_back else self.ignored).append(line)

    def identity(self, entry: Entry) -> tuple[str, str | None]:
        """The entry's reference and player. "ADA" is taken for ada, unless there is an ADA too."""
        player = entry.player
        if player is not None and player not in self._players:
            player = self._spelled.get(loose(player), player)
        return loose(entry.reference), player

    def _facts(self, entry: Entry) -> Hashable:
        return self.identity(entry), entry.type, entry.amount

    def _pair_payments(self, lines: list[StatementLine]) -> list[StatementLine]:
        fits = (lambda entry: (entry.reference, self._facts(entry)), self._facts, self.identity)
        lines = self._pair(lines, self.transfers, *fits)
        paired = set(map(self.identity, self.pairs))
        repeats = [line for line in lines if self.identity(line) in paired]
        lines = [line for line in lines if self.identity(line) not in paired]
        fits_anyone = (_movement, lambda entry: loose(entry.reference))
        return self._pair(lines, self.transfers, *fits_anyone) + repeats

    def _pair_reversals(
        self, lines: list[StatementLine], ours: Sequence[LoggedTransfer], period: Period
    ) -> list[StatementLine]:
        """Pair a reversal with our own booking of it, never with the payment that it undoes."""
        # Written without a minus, a reversal looks just like the deposit that it undoes. So money
        # counts as coming back only if it is a refund, and we paid that amount out to the player.
        paid_out = {(t.player, t.amount) for t in ours if t.type == "withdrawal"} if lines else ()
        asking = [line for line in lines if line.type == "withdrawal" or line.kind == "refund"]
        offered = [
            each
            for each in self.transfers
            if (each.date in period or each.booked_by_ops)
            and (each.type == "withdrawal" or (each.player, each.amount) in paid_out)
        ]
        self._pair(asking, offered, self._facts, _movement)
        return [line for line in lines if line not in self.pairs]

    def _pair(
        self,
        lines: list[StatementLine],
        offered: list[LoggedTransfer],
        *keys: Callable[[Entry], Hashable],
    ) -> list[StatementLine]:
        """Pair by each key in turn, and give the lines that found no transfer."""
        taken = set()
        for key in keys:
            waiting = defaultdict(list)
            for transfer in reversed(offered if lines else []):
                if transfer not in taken:
                    waiting[key(transfer)].append(transfer)
            for line in lines:
                if fits := waiting.get(key(line)):
                    self.pairs[line] = fits.pop()
                    taken.add(self.pairs[line])
            lines = [line for line in lines if line not in self.pairs]
        self.transfers = [transfer for transfer in self.transfers if transfer not in taken]
        return lines


def loose(text: str) -> str:
    """Text as it is compared.

    Case, outer spaces, a leading apostrophe and a number's leading zeros are dropped, since a
    spreadsheet may change them.
    """
    plain = unicodedata.normalize("NFKC", text).casefold().lstrip("'").strip()
    return plain.lstrip("0") if plain.isdigit() else plain


def _set_apart(
    lines: Sequence[StatementLine], transfers: Sequence[LoggedTransfer], period: Period
) -> tuple[dict[str, Pair], list[StatementLine], list[LoggedTransfer]]:
    """The exact matches with a unique reference, and the lines and transfers that remain."""
    sure: dict[str, Pair] = {}
    waiting: dict[str, LoggedTransfer] = {}
    other_lines, others = [], []
    for each in transfers:
        if waiting.setdefault(loose(each.reference), each) is not each:
            others.append(each)
    for line in lines:
        ours = waiting.get(reference := loose(line.reference))
        if ours and line.date in period and _is_same(line, ours):
            sure[reference] = line, waiting.pop(reference)
        else:
            other_lines.append(line)
    left: list[Entry] = [*other_lines, *others]
    for reference in {loose(each.reference) for each in left} & sure.keys():
        line, ours = sure.pop(reference)  # another entry may fit better
        other_lines.append(line)
        others.append(ours)
    return sure, sorted(other_lines, key=lambda line: line.row), [*others, *waiting.values()]


def _is_same(line: StatementLine, ours: LoggedTransfer) -> bool:
    alike = line.amount == ours.amount and line.type == ours.type and line.is_paid
    return alike and line.player in (ours.player, None) and not (line.currency or ours.refused)


def _movement(entry: Entry) -> Hashable:
    return loose(entry.reference), entry.type, entry.amount


def _group_of(line: StatementLine) -> str:
    if line.kind == "payment":
        return "paid" if line.is_paid else "unpaid"
    moved = line.kind in ("refund", "chargeback") and line.status != "failed"
    return "reversal" if moved else "ignored"


def _with_undoings(lines: Sequence[StatementLine]) -> list[StatementLine]:
    """The lines, with any second row that reverses or voids a payment read as its refund.

    A failed row that goes the payment's own way is only an earlier try.
    """
    paid = {(loose(line.reference), line.player): line for line in lines if line.is_paid}

    def read(line: StatementLine) -> StatementLine:
        undoes = line.kind == "payment" and line.status in UNDONE and line.amount
        first = paid.get((loose(line.reference), line.player)) if undoes else None
        if first is None or (line.status, line.type) == ("failed", first.type):
            return line
        return line.undoing(first, "refund", line.amount, "completed")

    return list(map(read, lines))
