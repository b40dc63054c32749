"""A provider's statement against the transfers in the log."""

import glob
import secrets
from collections.abc import Mapping
from datetime import date, timedelta
from hashlib import sha256
from typing import Any

from msgspec.structs import asdict

from service.clock import Clock, Instant
from service.domain.ledger.period import Period
from service.domain.money import Money
from service.projections.lag import Lag, lag_at
from service.statements import tables
from service.statements.kept_comparisons import keep
from service.statements.matching.entries import StatementLine
from service.statements.matching.follow_up import matched_by_neighbours
from service.statements.matching.matching import (
    MARGIN_DAYS,
    Matching,
    compare,
    undone_payments,
    unknown_provider,
)
from service.statements.payments import read_payments
from service.statements.reading.cells import UnreadableStatement
from service.statements.reading.layouts import Layout
from service.statements.reading.reader import read_statement
from service.statements.tables import ComparisonRecord
from service.store.database import transfers
from service.store.files.sheets import write_csv
from service.store.log import Log

SAMPLE_DAYS = 7
_SAMPLE_ERROR = 100


def compare_statement(
    log: Log, money: Money, clock: Clock, file: bytes, asked: Mapping[str, Any], actor: str | None
) -> dict[str, Any]:
    """`asked` is a loaded ComparisonQuery. It is kept under `actor`, if there is one."""
    now, provider = clock(), asked.get("provider")
    first, last = asked.get("first"), asked.get("last")
    given, stated = _layout_in(asked), Period(first, last) if first and last else None
    saved = tables.layouts(log.database, given.provider)
    lines, preview, layout = read_statement(file, money, given, saved, stated)
    period = _period([line.date for line in lines], first, last)
    matching, counted = _match(log, money, now, lines, period, provider)
    # Unlike a break in the books, a mismatch may be no more than a transfer not yet counted.
    behind = counted.events > 0 and counted.as_of < period.widened(MARGIN_DAYS).end
    result: dict[str, Any] = {
        "id": secrets.token_hex(8) if actor else None,
        "sha256": sha256(file).hexdigest(),
        "status": "behind" if behind else "breaks" if matching.breaks else "balanced",
        "compared": all(each.kind != "not_compared" for each in matching.breaks),
        "provider": provider,
        "rows": matching.rows,
        "matched": len(matching.agreed),
        "ignored": matching.ignored,
        "outside_period": matching.outside_period,
        "mismatches": len(matching.breaks),
    }
    if actor:
        record = ComparisonRecord(at=now, by=actor, period=period, breaks=[], **result)
        keep(
            log.database,
            record,
            matching,
            layout if given != Layout(provider=given.provider) else None,
        )
    return result | {
        "as_of": counted.as_of,
        "lag": counted.events,
        "from": period.first,
        "to": period.last,
        "breaks": matching.breaks,
        "preview": preview,
    }


def _layout_in(asked: Mapping[str, Any]) -> Layout:
    words: dict[str, list[str]] = {}
    for word, meaning in dict(pair.split(":", 1)[::-1] for pair in asked["word"]).items():
        words.setdefault(meaning, []).append(glob.escape(word))
    return Layout(
        provider=asked.get("provider", "").casefold(),
        columns=dict(pair.split(":", 1) for pair in asked["column"]),
        words=words,
        date_order=asked.get("date_order"),
        decimal_mark=asked.get("decimal_mark"),
    )


def _match(
    log: Log,
    money: Money,
    now: Instant,
    lines: list[StatementLine],
    period: Period,
    provider: str | None,
) -> tuple[Matching, Lag]:
    undone = undone_payments(lines, period)
    ours, stopped_at = read_payments(log, period.widened(MARGIN_DAYS), provider, undone)
    elsewhere = matched_by_neighbours(tables.edge_matches(log.database, period), period)
    matching = compare(lines, ours, period, money, elsewhere)
    if provider and not ours and not stopped_at:
        recent, _ = read_payments(log, period.widened(MARGIN_DAYS), None)
        known = {*transfers.providers(log.database), *(t.provider for t in recent if t.provider)}
        if provider.casefold() not in map(str.casefold, known):
            matching.breaks.insert(0, unknown_provider(provider, sorted(known)))
    return matching, lag_at(log, stopped_at, log.sizes(), now) if stopped_at else Lag(0, now, 0)


def sample_statement(log: Log, money: Money, today: date) -> bytes:
    """The last week's transfers, with one amount changed."""
    week = Period(today - timedelta(SAMPLE_DAYS - 1), today)
    ours, _ = read_payments(log, week, None)
    rows: list[dict[str, Any]] = [asdict(each) | {"date": each.date} | vars(money) for each in ours]
    if rows:
        rows[len(rows) // 2]["amount"] += _SAMPLE_ERROR
    return write_csv(("date", "reference", "player", "type", "amount"), rows)


def _period(days: list[date], first: date | None, last: date | None) -> Period:
    """An end that was not given is the file's own."""
    known = [*days, *filter(None, (first, last))]
    if not known:
        raise UnreadableStatement("The statement lists no transfers. Give its period: from and to.")
    return Period(first or min(known), last or max(known))
