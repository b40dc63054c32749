"""Which line of a statement speaks of which transfer.

Each line pairs with at most one transfer, the closest fit first, in time proportional to their
number. Completed payments choose first, so a failed try never takes the place of its retry.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import filterfalse
from typing import NamedTuple

from msgspec.structs import replace

from service.domain.ledger.period import Period
from service.statements.matching.entries import Direction, LoggedTransfer, StatementLine, Way


class Facts(NamedTuple):
    """What is compared, less the differences that saving a file makes."""

    reference: str
    player: str | None
    type: Way
    amount: int


_Key = Callable[[StatementLine | LoggedTransfer, Facts], Hashable]
_FITS: tuple[_Key, ...] = (
    lambda entry, facts: (entry.reference, facts),
    lambda _, facts: facts,
    lambda _, facts: (facts.reference, facts.player),
)
_FITS_ANY_PLAYER: tuple[_Key, ...] = (
    lambda _, facts: (facts.reference, facts.type, facts.amount),
    lambda _, facts: facts.reference,
)


class Pairing:
    """`pairs`, and what is left of each side: `payments`, `reversals` and `transfers`.

    Fees, and lines whose money did not move, are in `ignored` unless we have their transfer.
    """

    def __init__(
        self, lines: Sequence[StatementLine], transfers: Sequence[LoggedTransfer], period: Period
    ):
        lines = _with_undoings(lines)
        self.facts = _facts_of(lines, transfers)
        self.transfers = sorted(transfers, key=lambda transfer: transfer.date not in period)
        self.pairs: dict[StatementLine, LoggedTransfer] = {}
        groups = self._grouped(sorted(lines, key=lambda line: line.date not in period))
        self.payments = self._pair_payments(groups["payment"])
        self.reversals = self._pair_reversals(groups["reversal"], period)
        unpaid = self._pair_payments(groups["unpaid"])
        self.reversals += filter(_takes_back, unpaid)
        self.ignored = [*filterfalse(_takes_back, unpaid), *groups["ignored"]]

    def identity(self, entry: StatementLine | LoggedTransfer) -> tuple[str, str | None]:
        """A reference is unique for each player."""
        return self.facts[entry][:2]

    def _grouped(self, lines: Sequence[StatementLine]) -> dict[str, list[StatementLine]]:
        groups = defaultdict(list)
        for line in lines:
            if line.kind == "payment":
                groups["payment" if line.status == "completed" else "unpaid"].append(line)
            else:
                moved = line.kind in ("refund", "chargeback") and line.status != "failed"
                groups["reversal" if moved else "ignored"].append(line)
        return groups

    def _pair_payments(self, lines: list[StatementLine]) -> list[StatementLine]:
        for key in _FITS:
            lines = self._pair(lines, self.transfers, key)
        paired = {self.identity(line) for line in self.pairs} if lines else set()
        repeats = [line for line in lines if self.identity(line) in paired]
        lines = [line for line in lines if self.identity(line) not in paired]
        for key in _FITS_ANY_PLAYER:
            lines = self._pair(lines, self.transfers, key)
        return lines + repeats

    def _pair_reversals(self, lines: list[StatementLine], period: Period) -> list[StatementLine]:
        """Pair a reversal with our own booking of it, never with the payment that it undoes."""
        if not lines:
            return []
        # Written without a minus, a reversal looks just like the deposit that it undoes. So money
        # counts as coming back only if it is a refund, and we paid that amount out to the player.
        ours = (*self.transfers, *self.pairs.values())
        paid_out = {(each.player, each.amount) for each in ours if each.type == "withdrawal"}
        left = [line for line in lines if line.type == "withdrawal" or line.kind == "refund"]
        offered = {
            each
            for each in self.transfers
            if (each.date in period or each.booked_by_ops)
            and (each.type == "withdrawal" or (each.player, each.amount) in paid_out)
        }
        for key in (_FITS[1], _FITS_ANY_PLAYER[0]):
            left = self._pair(left, (t for t in self.transfers if t in offered), key)
        return [line for line in lines if line not in self.pairs]

    def _pair(
        self, lines: list[StatementLine], offered: Iterable[LoggedTransfer], key: _Key
    ) -> list[StatementLine]:
        """The lines that found no transfer with their key."""
        if not lines:
            return []
        waiting = defaultdict(list)
        for transfer in reversed(list(offered)):
            waiting[key(transfer, self.facts[transfer])].append(transfer)
        taken = set()
        for line in lines:
            if fits := waiting.get(key(line, self.facts[line])):
                self.pairs[line] = fits.pop()
                taken.add(self.pairs[line])
        self.transfers = [transfer for transfer in self.transfers if transfer not in taken]
        return [line for line in lines if line not in self.pairs]


def _with_undoings(lines: Sequence[StatementLine]) -> Sequence[StatementLine]:
    """A second row that reverses a completed payment, or voids its amount, is its refund.

    A failed row that goes the payment's own way is only an earlier try.
    """
    unpaid = {"failed", "reversed"}
    if not any(line.status in unpaid for line in lines):
        return lines
    paid = {
        (loose(line.reference), line.player): line.type
        for line in lines
        if (line.kind, line.status) == ("payment", "completed")
    }

    def read(line: StatementLine) -> StatementLine:
        if line.kind != "payment" or line.status not in unpaid or not line.amount:
            return line
        way = paid.get((loose(line.reference), line.player))
        if way is None or (line.status, line.type) == ("failed", way):
            return line
        back: Direction = "withdrawal" if way == "deposit" else "deposit"
        return replace(line, type=back, kind="refund", status="completed")

    return [read(line) for line in lines]


def _takes_back(line: StatementLine) -> bool:
    """Money that left under a status such as `chargeback`, for a payment of an earlier period."""
    return (line.status, line.type) == ("reversed", "withdrawal")


def _facts_of(
    lines: Sequence[StatementLine], transfers: Sequence[LoggedTransfer]
) -> dict[StatementLine | LoggedTransfer, Facts]:
    players = {transfer.player for transfer in transfers}
    spelled = {loose(player): player for player in players}

    def facts(entry: StatementLine | LoggedTransfer) -> Facts:
        player = entry.player  # "ADA" is ada, unless there is an ADA too
        if player is not None and player not in players:
            player = spelled.get(loose(player), player)
        return Facts(loose(entry.reference), player, entry.type, entry.amount)

    entries: list[StatementLine | LoggedTransfer] = [*lines, *transfers]
    return {entry: facts(entry) for entry in entries}


def loose(text: str) -> str:
    """Text as it is compared.

    Case, outer spaces, a leading apostrophe and a number's leading zeros are dropped, since a
    spreadsheet may change them.
    """
    plain = unicodedata.normalize("NFKC", text).casefold().lstrip("'").strip()
    return plain.lstrip("0") if plain.isdigit() else plain
