"""Where a statement and our transfers differ.

A pair counts if either side lies in the period, so midnight never splits a match. A statement of
which nothing was compared has a break that says so, and is never taken for one that matches.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from service.domain.ledger.period import Period
from service.domain.money import Money
from service.statements.matching.entries import LoggedTransfer, StatementLine
from service.statements.matching.pairing import Pair, Pairing, loose

MARGIN_DAYS = 1  # how far outside the period a line's transfer may lie

MismatchKind = Literal[
    "missing_in_log",
    "missing_in_statement",
    "amount_differs",
    "player_differs",
    "direction_differs",
    "currency_differs",
    "status_differs",
    "duplicate",
    "refund",
    "chargeback",
    "not_compared",
]


class StatementMismatch(Struct, frozen=True):
    kind: MismatchKind
    reference: str
    player: str | None
    amount: int
    row: int | None
    detail: str
    statement: StatementLine | None
    log: LoggedTransfer | None


class Matching(Struct, frozen=True):
    """A comparison's result. Matches are in `sure`, by reference, or had to be `sought`.

    `ignored` counts fees, and unpaid rows that we lack too.
    """

    rows: int
    sure: dict[str, Pair]
    sought: list[Pair]
    ignored: int
    outside_period: int
    breaks: list[StatementMismatch]

    @property
    def agreed(self) -> list[Pair]:
        return [*self.sure.values(), *self.sought]


def compare(
    lines: Sequence[StatementLine],
    transfers: Sequence[LoggedTransfer],
    period: Period,
    money: Money,
    matched_elsewhere: Collection[tuple[str, str]] = (),
) -> Matching:
    """Match a statement's lines with our transfers.

    `matched_elsewhere` has the player and reference of each transfer that another statement listed.
    """
    pairing = Pairing(lines, transfers, period)
    pairs = [pair for pair in pairing.pairs.items() if any(side.date in period for side in pair)]
    undone = {loose(line.reference) for line in pairing.reversals}
    differences = {pair: list(_differences(*pair, pairing, undone, money)) for pair in pairs}
    spare_lines = [*_spare_payments(pairing, period), *_spare_reversals(pairing, period, money)]
    ignored = sum(line.date in period for line in pairing.ignored)
    outside = len(lines) - len(pairing.sure) - len(pairs) - len(spare_lines) - ignored
    breaks = [mismatch for found in differences.values() for mismatch in found] + spare_lines
    breaks.sort(key=lambda mismatch: mismatch.row or 0)
    breaks += _spare_transfers(pairing, period, matched_elsewhere)
    if lines and outside == len(lines):
        days = [line.date for line in lines]
        cause = f"No row lies in the period {period.first} to {period.last}, so none was compared."
        span = f"The statement runs from {min(days)} to {max(days)}."
        breaks.insert(0, _not_compared(f"{cause} {span}"))
    sought = [pair for pair, found in differences.items() if not found]
    return Matching(len(lines), pairing.sure, sought, ignored, outside, breaks)


def unknown_provider(provider: str, known: Sequence[str]) -> StatementMismatch:
    others = f"Its providers are: {', '.join(known)}." if known else "None names a provider."
    return _not_compared(f"No transfer in the log has the provider {provider!r}. {others}")


def _not_compared(detail: str) -> StatementMismatch:
    return StatementMismatch("not_compared", "", None, 0, None, detail, None, None)


def _differences(
    line: StatementLine, ours: LoggedTransfer, pairing: Pairing, undone: set[str], money: Money
) -> Iterator[StatementMismatch]:
    reference, player = pairing.identity(line)
    # A reversed payment whose refund has a row of its own is one break: that row's.
    settled = line.status == "reversed" and (line.kind != "payment" or reference in undone)
    if line.status != "completed" and not settled:
        logged = money.words(ours.amount)
        detail = f"The statement has this {ours.type} as {line.status}, and we booked {logged}."
        yield _mismatch("status_differs", ours.amount, detail, line, ours)
        return
    if ours.refused:
        detail = f"The statement has {_stated(line, money)}, though the wallet refused this debit."
        yield _mismatch("status_differs", line.amount, detail, line, ours)
        return
    if player not in (None, ours.player):
        detail = f"The statement names {line.player}, and the log {ours.player}."
        yield _mismatch("player_differs", ours.amount, detail, line, ours)
    if line.type != ours.type:
        detail = f"The statement has a {line.type}, and the log a {ours.type}."
        yield _mismatch("direction_differs", ours.amount, detail, line, ours)
    if line.currency or line.amount != ours.amount:
        stated, logged = _stated(line, money), money.words(ours.amount)
        detail = f"The statement has {stated}, and the log {logged}."
        if line.currency:
            yield _mismatch("currency_differs", ours.amount, detail, line, ours)
        else:
            yield _mismatch("amount_differs", line.amount - ours.amount, detail, line, ours)


def _spare_payments(pairing: Pairing, period: Period) -> Iterator[StatementMismatch]:
    seen = {pairing.identity(line): line for line in pairing.pairs}
    for line in pairing.payments:
        first = seen.setdefault(pairing.identity(line), line)
        if first is not line and (line.date in period or first.date in period):
            detail = f"Row {first.row} has this reference too."
            yield _mismatch("duplicate", line.amount, detail, line, None)
        elif line.date in period:
            foreign = f" It is in {line.currency}." if line.currency else ""
            detail = f"The log has no such {line.type} within a day of the period.{foreign}"
            yield _mismatch("missing_in_log", line.amount, detail, line, None)


def _spare_reversals(pairing: Pairing, period: Period, money: Money) -> Iterator[StatementMismatch]:
    ours = [*pairing.transfers, *pairing.pairs.values()]
    originals = {(loose(t.reference), who): t for t in ours for who in (t.player, None)}
    for line in (line for line in pairing.reversals if line.date in period):
        way = "took back" if line.type == "withdrawal" else "returned"
        detail = f"The provider {way} {_stated(line, money)}, and the log has no such {line.type}."
        kind: MismatchKind = "chargeback" if line.kind == "chargeback" else "refund"
        original = originals.get(pairing.identity(line))
        if original and original.type == line.type == "deposit":
            detail = f"The statement has a {kind} of {_stated(line, money)}, and the log a deposit."
        yield _mismatch(kind, line.amount, detail, line, original)


def _spare_transfers(
    pairing: Pairing, period: Period, matched_elsewhere: Collection[tuple[str, str]]
) -> Iterator[StatementMismatch]:
    # Where a line names no player, its reference alone must be unique.
    booked = {loose(ours.reference): ours for x, ours in pairing.pairs.items() if not x.player}
    for ours in pairing.transfers:
        if ours.date not in period or (ours.player, ours.reference) in matched_elsewhere:
            continue
        if other := booked.get(loose(ours.reference)):
            detail = (
                f"The log has this reference for {other.player} too; the statement has it once."
            )
            yield _mismatch("duplicate", ours.amount, detail, None, ours)
        else:
            detail = f"The statement has no such {ours.type}, made at {ours.at:%Y-%m-%d %H:%M %Z}."
            if (ours.date, ours.at.hour) in ((period.first, 0), (period.last, 23)):
                detail += " That is near midnight: the statement next to this one may match it."
            yield _mismatch("missing_in_statement", ours.amount, detail, None, ours)


def _stated(line: StatementLine, money: Money) -> str:
    return Money(line.currency or money.currency, money.decimals).words(line.amount)


def _mismatch(
    kind: MismatchKind,
    amount: int,
    detail: str,
    line: StatementLine | None,
    ours: LoggedTransfer | None,
) -> StatementMismatch:
    known = next(side for side in (ours, line) if side is not None)
    return StatementMismatch(
        kind, known.reference, known.player, amount, line.row if line else None, detail, line, ours
    )
