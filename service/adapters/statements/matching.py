"""Comparing a statement's lines with our transfers.

Each line pairs with at most one transfer, the closest fit first, in time proportional to their
number. A pair counts if either side lies in the period, so midnight never splits a match.
"""

import unicodedata
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import date, datetime
from typing import Literal, NamedTuple

from msgspec import Struct

from service.adapters.statements.reader import Direction, Line
from service.domain.ledger.period import Period
from service.domain.money import Money

MARGIN_DAYS = 1  # how far outside the period a line's transfer may lie

Kind = Literal[
    "missing_in_log",
    "missing_in_statement",
    "amount_differs",
    "player_differs",
    "direction_differs",
    "duplicate",
]


class Transfer(Struct, frozen=True):
    """One transfer, as our log has it."""

    at: datetime
    reference: str
    player: str
    type: Direction
    amount: int
    provider: str | None

    @property
    def date(self) -> date:
        return self.at.date()


class Mismatch(Struct, frozen=True):
    kind: Kind
    reference: str
    player: str | None
    amount: int
    row: int | None
    detail: str
    statement: Line | None
    log: Transfer | None


class Comparison(Struct, frozen=True):
    rows: int
    matched: int
    outside_period: int
    breaks: list[Mismatch]


class _Facts(NamedTuple):
    """What is compared, less the differences that saving a file makes."""

    reference: str
    player: str | None
    type: Direction
    amount: int


_Key = Callable[[Line | Transfer, _Facts], Hashable]


class _Pairing:
    """The lines and transfers that are still single, and the pairs made so far."""

    def __init__(self, lines: Sequence[Line], transfers: Sequence[Transfer]) -> None:
        players = {transfer.player for transfer in transfers}
        spelled = {_loose(player): player for player in players}

        def facts(entry: Line | Transfer) -> _Facts:
            player = entry.player  # "ADA" is ada, unless there is an ADA too
            if player is not None and player not in players:
                player = spelled.get(_loose(player), player)
            return _Facts(_loose(entry.reference), player, entry.type, entry.amount)

        entries: list[Line | Transfer] = [*lines, *transfers]
        self.facts = {entry: facts(entry) for entry in entries}
        self.lines, self.transfers = list(lines), list(transfers)
        self.pairs: dict[Line, Transfer] = {}

    def pair(self, key: _Key, *, but: Callable[[Line], bool] = lambda _: False) -> None:
        waiting: defaultdict[Hashable, deque[Transfer]] = defaultdict(deque)
        for transfer in self.transfers:
            waiting[key(transfer, self.facts[transfer])].append(transfer)
        taken = set()
        for line in self.lines:
            if not but(line) and (fits := waiting.get(key(line, self.facts[line]))):
                self.pairs[line] = fits.popleft()
                taken.add(self.pairs[line])
        self.lines = [line for line in self.lines if line not in self.pairs]
        self.transfers = [transfer for transfer in self.transfers if transfer not in taken]

    def identity(self, entry: Line | Transfer) -> tuple[str, str | None]:
        """A reference is unique for each player."""
        return self.facts[entry][:2]


def compare(
    lines: Sequence[Line], transfers: Sequence[Transfer], period: Period, money: Money
) -> Comparison:
    """`transfers` are the provider's, for the period and `MARGIN_DAYS` on either side."""
    pairing = _pair_up(
        sorted(lines, key=lambda line: line.date not in period),
        sorted(transfers, key=lambda transfer: transfer.date not in period),
    )
    pairs = [
        (line, ours)
        for line, ours in pairing.pairs.items()
        if line.date in period or ours.date in period
    ]
    differences = [list(_differences(line, ours, pairing, money)) for line, ours in pairs]
    spare_lines = list(_spare_lines(pairing, period))
    breaks = [
        *(mismatch for found in differences for mismatch in found),
        *spare_lines,
        *_spare_transfers(pairing, period),
    ]
    return Comparison(
        rows=len(lines),
        matched=differences.count([]),
        outside_period=len(lines) - len(pairs) - len(spare_lines),
        breaks=sorted(breaks, key=lambda mismatch: (mismatch.row is None, mismatch.row)),
    )


def _pair_up(lines: Sequence[Line], transfers: Sequence[Transfer]) -> _Pairing:
    pairing = _Pairing(lines, transfers)
    pairing.pair(lambda entry, facts: (entry.reference, facts))
    pairing.pair(lambda _, facts: facts)
    pairing.pair(lambda _, facts: (facts.reference, facts.player))
    paired = {pairing.identity(line) for line in pairing.pairs}

    def repeats(line: Line) -> bool:
        return pairing.identity(line) in paired

    pairing.pair(lambda _, facts: (facts.reference, facts.type, facts.amount), but=repeats)
    pairing.pair(lambda _, facts: facts.reference, but=repeats)
    return pairing


def _differences(line: Line, ours: Transfer, pairing: _Pairing, money: Money) -> Iterator[Mismatch]:
    if pairing.facts[line].player not in (None, ours.player):
        detail = f"The statement names {line.player}, and the log {ours.player}."
        yield _mismatch("player_differs", ours.amount, detail, line, ours)
    if line.type != ours.type:
        detail = f"The statement has a {line.type}, and the log a {ours.type}."
        yield _mismatch("direction_differs", ours.amount, detail, line, ours)
    if line.amount != ours.amount:
        stated, logged = money.format(line.amount), money.format(ours.amount)
        detail = f"The statement has {stated}, and the log {logged}."
        yield _mismatch("amount_differs", line.amount - ours.amount, detail, line, ours)


def _spare_lines(pairing: _Pairing, period: Period) -> Iterator[Mismatch]:
    seen = {pairing.identity(line): line for line in pairing.pairs}
    for line in pairing.lines:
        first = seen.setdefault(pairing.identity(line), line)
        if first is not line and (line.date in period or first.date in period):
            yield _mismatch(
                "duplicate", line.amount, f"Row {first.row} has this reference too.", line, None
            )
        elif line.date in period:
            detail = f"The log has no such {line.type} within a day of the period."
            yield _mismatch("missing_in_log", line.amount, detail, line, None)


def _spare_transfers(pairing: _Pairing, period: Period) -> Iterator[Mismatch]:
    # Where a line names no player, its reference alone must be unique.
    booked = {
        pairing.facts[line].reference: ours
        for line, ours in pairing.pairs.items()
        if line.player is None
    }
    for ours in (transfer for transfer in pairing.transfers if transfer.date in period):
        if twin := booked.get(pairing.facts[ours].reference):
            detail = f"The log has this reference for {twin.player} too; the statement has it once."
            yield _mismatch("duplicate", ours.amount, detail, None, ours)
        else:
            detail = f"The statement has no such {ours.type}, made at {ours.at:%Y-%m-%d %H:%M} UTC."
            if (ours.date, ours.at.hour) in ((period.first, 0), (period.last, 23)):
                detail += " That is near midnight: look in the statement next to this one."
            yield _mismatch("missing_in_statement", ours.amount, detail, None, ours)


def _mismatch(
    kind: Kind, amount: int, detail: str, line: Line | None, ours: Transfer | None
) -> Mismatch:
    known = next(side for side in (ours, line) if side is not None)
    return Mismatch(
        kind, known.reference, known.player, amount, line.row if line else None, detail, line, ours
    )


def _loose(text: str) -> str:
    """Less letter case, outer spaces, a spreadsheet's text mark, and the zeros that it drops."""
    plain = unicodedata.normalize("NFKC", text).casefold().lstrip("'").strip()
    return plain.lstrip("0") if plain.isdigit() else plain
