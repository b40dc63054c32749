"""The breaks that a comparison opens, and the earlier ones that it ends."""

from collections import Counter
from collections.abc import Iterator
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from service.clock import Instant
from service.domain.brands import MAIN
from service.domain.ledger.breaks import Break, BreakKind
from service.domain.ledger.period import Period
from service.domain.markets import Market
from service.statements.matching.entries import UNDONE
from service.statements.matching.matching import Matching, StatementMismatch
from service.statements.matching.pairing import loose

MOST_BREAKS = 500  # of one statement. One more break stands for the rest.
_REVERSALS = {BreakKind.REFUND, BreakKind.CHARGEBACK}
_UNBOOKED = {BreakKind.MISSING_IN_LOG, *_REVERSALS}


class StatementBreak(Struct, frozen=True):
    """A break, with what a later comparison needs to tell whether it has ended.

    `final` marks a payment that we booked and the provider has as failed or reversed. Another file
    that lists it as paid may be the older one, or have no statuses, so that does not end the break.
    """

    found: Break
    reference: str
    file: str
    of_row: bool
    final: bool = False


def breaks_of(
    matching: Matching, market: Market, file: str, now: Instant, most: int
) -> list[StatementBreak]:
    """The first `most` mismatches as breaks. Each has the same id in whichever file it is found."""
    found, seen = [], Counter[str]()
    for mismatch in matching.breaks[:most]:
        each, reference = _break(mismatch, market), loose(mismatch.reference)
        seen[same := f"{each.subject} {reference}"] += 1
        each = each.found(now, f"{reference} {seen[same]}{_apart(market)}")
        line = mismatch.statement
        final = line is not None and line.status in UNDONE and mismatch.kind == "status_differs"
        found.append(StatementBreak(each, reference, file, line is not None, final))
    if (more := len(matching.breaks) - most) > 0:
        detail = f"The statement {file[:12]} has {more:,} more mismatches. `reconcile` lists them."
        rest = Break(BreakKind.MORE_MISMATCHES, 0, detail, market=market).found(
            now, f"{file} {more}{_apart(market)}"
        )
        found.append(StatementBreak(rest, "", file, of_row=True))
    return found


def follow_up(
    earlier: list[StatementBreak],
    raised: list[StatementBreak],
    matching: Matching,
    file: str,
    period: Period,
) -> tuple[list[StatementBreak], list[StatementBreak]]:
    """The `raised` breaks as they are to be stored, and the `earlier` ones that end.

    A break that is found again keeps its first time. Another file cannot soften a final one.
    """
    known, found = {each.found.id: each for each in earlier}, []
    for each in raised:
        first = known.pop(each.found.id, each)
        again = replace(each, found=replace(each.found, found_at=first.found.found_at))
        found.append(first if first.final and first.file != file else again)
    return found, list(_settled(list(known.values()), matching, file, period)) if known else []


def _settled(
    earlier: list[StatementBreak], matching: Matching, file: str, period: Period
) -> Iterator[StatementBreak]:
    """The earlier breaks that this comparison tests again.

    Those are the breaks about a transfer that it pairs, and those from an earlier reading of the
    same file. A row that the log lacked is known by its amount too, since two providers may use one
    reference.
    """
    paired = matching.sought + [
        (m.statement, m.log)
        for m in matching.breaks
        if m.statement and m.log and m.kind not in _REVERSALS
    ]
    sure = [matching.sure[each.reference] for each in earlier if each.reference in matching.sure]
    judged = {
        (loose(ours.reference), player, line.kind != "payment", amount)
        for line, ours in sure + paired
        for player in (ours.player, line.player, None)
        for amount in (line.amount, None)
    }
    # Under the wrong provider no row finds its transfer, which says nothing about those transfers.
    lacking = any(m.kind == "missing_in_log" for m in matching.breaks)
    astray = lacking and not (paired or matching.sure)
    for each in earlier:
        kind, day = each.found.kind, each.found.day
        again = (each.of_row and not matching.outside_period) or (
            day is not None and date.fromisoformat(day) in period
        )
        reread = each.file == file and again and (kind in _UNBOOKED or not astray)
        amount = each.found.amount if kind in _UNBOOKED else None
        about = (each.reference, each.found.player, kind in _REVERSALS, amount)
        paired_again = about in judged and kind is not BreakKind.DUPLICATE and not each.final
        if reread or paired_again:
            yield each


def _break(mismatch: StatementMismatch, market: Market) -> Break:
    """The mismatch as a break. It takes its transfer's day, on which every statement agrees."""
    line, ours = mismatch.statement, mismatch.log
    side = line if mismatch.kind in _REVERSALS or not ours else ours
    row = f", row {mismatch.row}" if mismatch.row else ""
    detail = f"Reference {mismatch.reference!r}{row}: {mismatch.detail}"
    day = str(side.date) if side else None
    kind = BreakKind(mismatch.kind)
    return Break(kind, mismatch.amount, detail, mismatch.player, day=day, market=market)


def _apart(market: Market) -> str:
    """What keeps two brands' breaks apart. Those of the main brand have stored ids without it."""
    return "" if market.brand == MAIN else f" {market.brand}"
