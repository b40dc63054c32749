"""The transfers in our log that a statement is matched against."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from service.domain.events.player import CHARGEBACK_PREFIX, Transfer
from service.domain.events.records import Record
from service.domain.ledger.period import Period
from service.log.envelope import PLAYER
from service.reports.queries import records_at
from service.statements.matching.entries import UNDONE, LoggedTransfer, StatementLine
from service.statements.matching.matching import MARGIN_DAYS
from service.store.database import transfers
from service.store.log import Log


def read_payments(
    log: Log, recent: Sequence[Record], period: Period, lines: Sequence[StatementLine] = ()
) -> list[LoggedTransfer]:
    """The deposits and withdrawals of the period and its margins. `recent` events are unindexed.

    With them come the earlier payments that the `lines` undo, and any that ops booked later.
    """
    near, zone = period.widened(MARGIN_DAYS), period.zone
    indexed = list(_dated(transfers.payments(log.database, near.start, near.end), zone))
    wanted, undone = _unexplained(lines, indexed), _undone(lines, period)
    referenced = transfers.with_references(log.database, sorted(wanted))
    named = [row for row in referenced if row.type != "adjustment"]
    recent = list(filter(_is_payment, recent))
    rows = [*(row for row in named if row.at < near.start), *map(_row, recent)]
    others = [
        each
        for each in _dated((row[:6] for row in rows), zone)
        if each.date in near or (each.date < near.first and (each.reference, each.amount) in undone)
    ]
    later = records_of(log, (row for row in named if row.at >= near.end))
    later += (record for record in recent if record.at >= near.end)
    return indexed + others + booked_among(later, wanted, zone)


def records_of(log: Log, rows: Iterable[Any]) -> list[Record]:
    """The events of these rows of the table of transfers."""
    return records_at(log, [(row.shard, row.position) for row in rows])


def booked_among(
    records: Iterable[Record], references: set[str], zone: str
) -> list[LoggedTransfer]:
    """What ops has booked under one of these references."""
    rows = (
        _row(each)
        for each in records
        if isinstance(event := each.data, Transfer)
        and event.booked
        and event.reference in references
    )
    return [replace(each, booked_by_ops=True) for each in _dated(rows, zone)]


def _unexplained(lines: Sequence[StatementLine], ours: list[LoggedTransfer]) -> set[str]:
    """The references to look up outside the period: unknown ones, and possible chargebacks."""
    ways = {each.reference: each.type for each in ours}
    odd = [line for line in lines if ways.get(line.reference) != line.type or not line.is_paid]
    chargebacks = {CHARGEBACK_PREFIX + line.reference for line in odd if line.type == "withdrawal"}
    return chargebacks | {line.reference for line in odd if line.reference not in ways}


def _undone(lines: Sequence[StatementLine], period: Period) -> set[tuple[str, int]]:
    """The reference and amount of each payment that failed or was reversed, and was not retried.

    A direct debit can fail many days after we credited it, so no margin applies to these.
    """
    undone = [x for x in lines if x.status in UNDONE and x.kind == "payment" and x.date in period]
    paid = {line.reference for line in lines if line.is_paid} if undone else ()
    return {(line.reference, line.amount) for line in undone if line.reference not in paid}


def _is_payment(record: Record) -> bool:
    return isinstance(record.data, Transfer) and record.data.counts_as != "adjustment"


def _row(record: Record) -> Sequence[Any]:
    """A transfer's event as the database gives it, except that a lost call keeps its own type."""
    event: Any = record.data
    kind = getattr(event, "call", event.counts_as)
    player, provider = record.history.removeprefix(PLAYER), getattr(event, "provider", None)
    return record.at, event.reference, player, kind, abs(event.amount), provider


def _dated(rows: Iterable[Sequence[Any]], zone: str) -> Iterator[LoggedTransfer]:
    local = ZoneInfo(zone)
    for at, written, player, kind, amount, provider in rows:
        try:
            moment = datetime.fromisoformat(at).astimezone(local)
        except (ValueError, OverflowError):
            continue  # a forged time, which lies in no period
        reference = written.removeprefix(CHARGEBACK_PREFIX)
        booked = reference != written
        yield LoggedTransfer(moment, reference, player, kind, amount, provider, False, booked)
