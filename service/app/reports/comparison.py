"""A provider's statement against the transfers that the ledger has counted."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

from msgspec.structs import asdict

from service.adapters.files.sheets import write_csv
from service.adapters.statements.cells import UnreadableStatement
from service.adapters.statements.reader import Hints, read_statement
from service.app.casino import Casino
from service.app.reports.lag import Lag, lag_at
from service.app.reports.payments import read_transfers
from service.app.reports.report import View, money_of, status
from service.domain.ledger.period import Period, date_of
from service.domain.ledger.statements.matching import MARGIN_DAYS, compare, unknown_provider

SAMPLE_DAYS = 7
_SAMPLE_ERROR = 100


def compare_statement(casino: Casino, file: bytes, asked: Mapping[str, Any]) -> View:
    """`asked` is a loaded ComparisonQuery."""
    money, provider = money_of(casino), asked.get("provider")
    first, last = asked.get("first"), asked.get("last")
    hints = Hints(
        columns=dict(pair.split(":", 1) for pair in asked["column"]),
        words={word: meaning for meaning, word in (p.split(":", 1) for p in asked["word"])},
        date_order=asked.get("date_order"),
        decimal_mark=asked.get("decimal_mark"),
    )
    stated = Period(first, last) if first and last else None
    lines, preview = read_statement(file, money, hints, stated)
    period = _period([line.date for line in lines], first, last)
    now, near = casino.clock(), period.widened(MARGIN_DAYS)
    ours, stopped_at = read_transfers(casino.log, near, provider)
    counted = (
        lag_at(casino.log, stopped_at, casino.log.sizes(), now) if stopped_at else Lag(0, now, 0)
    )
    behind = counted.events > 0 and counted.as_of < near.end
    comparison = compare(lines, ours, period, money)
    if provider and lines and not ours:
        named = {each.provider for each in read_transfers(casino.log, near, None)[0]}
        if known := sorted(filter(None, named)):
            comparison.breaks.insert(0, unknown_provider(provider, known))
    return {
        "status": status(behind, bool(comparison.breaks) and not behind),  # they may be false
        "as_of": counted.as_of,
        "lag": counted.events,
        "from": period.first,
        "to": period.last,
        "provider": provider,
        "rows": comparison.rows,
        "matched": len(comparison.agreed),
        "ignored": comparison.ignored,
        "outside_period": comparison.outside_period,
        "breaks": comparison.breaks,
        "preview": preview,
    }


def sample_statement(casino: Casino) -> bytes:
    """The last week's transfers, with one amount changed."""
    today = date_of(casino.clock())
    week = Period(today - timedelta(SAMPLE_DAYS - 1), today)
    transfers, _ = read_transfers(casino.log, week, None)
    rows: list[View] = [asdict(each) | {"date": each.date} for each in transfers]
    if rows:
        rows[len(rows) // 2]["amount"] += _SAMPLE_ERROR
    return write_csv(("date", "reference", "player", "type", "amount"), rows, money_of(casino))


def _period(days: list[date], first: date | None, last: date | None) -> Period:
    """An end that was not given is the file's own."""
    known = [*days, *filter(None, (first, last))]
    if not known:
        raise UnreadableStatement("The statement lists no transfers. Give its period: from and to.")
    return Period(first or min(known), last or max(known))
