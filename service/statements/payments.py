"""The transfers in our log that a statement is matched against."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from service.domain.events import player as events
from service.domain.events.player import CHARGEBACK_PREFIX
from service.domain.events.records import Record
from service.domain.ledger.period import Period
from service.log.envelope import PLAYER
from service.reports.queries import records_at
from service.statements.matching.entries import LoggedTransfer, StatementLine
from service.statements.matching.matching import MARGIN_DAYS, undone_payments
from service.statements.unindexed import unindexed
from service.store.database import cursors, positions, transfers
from service.store.log import Log


def read_payments(
    log: Log, period: Period, provider: str | None, lines: Sequence[StatementLine] = ()
) -> tuple[list[LoggedTransfer], list[int] | None]:
    """The provider's transfers of the period and its margins, oldest first. With no provider, all.

    It has too the earlier payments that the `lines` undo, and those of them that ops booked later.
    If the database is too far behind for the list to be complete, its cursors come with it.
    """
    near, undone = period.widened(MARGIN_DAYS), undone_payments(lines, period)
    with log.database.snapshot():
        done = cursors.positions(log.database, positions.NAME)
        rows = list(transfers.payments(log.database, near.start, near.end))
        unknown = {line.reference for line in lines}.difference(row[1] for row in rows)
        unknown |= {
            CHARGEBACK_PREFIX + line.reference for line in lines if line.type == "withdrawal"
        }
        named = list(transfers.under(log.database, sorted(unknown)))
    recent = unindexed(log, done, events.Transfer)
    rows += [row[:6] for row in named if row.at < near.start and row.type != "adjustment"]
    rows += map(_row, filter(_is_payment, recent or []))
    ours = [
        each
        for each in _dated(sorted(rows, key=lambda row: tuple(row[:3])), period.zone)
        if each.date in near or (each.date < near.first and (each.reference, each.amount) in undone)
    ]
    later = records_at(log, [(row.shard, row.position) for row in named if row.at >= near.end])
    later += (r for r in recent or [] if r.at >= near.end and _row(r)[1] in unknown)
    ours += booked_among(filter(_is_payment, later), period.zone)
    wanted = provider and provider.casefold()
    found = [each for each in ours if wanted in (None, (each.provider or "").casefold())]
    return found, done if recent is None else None


def booked_among(records: Iterable[Record], zone: str) -> list[LoggedTransfer]:
    rows = [_row(r) for r in records if isinstance(r.data, events.Transfer) and r.data.booked]
    return [replace(each, booked_by_ops=True) for each in _dated(rows, zone)]


def _is_payment(record: Record) -> bool:
    return isinstance(record.data, events.Transfer) and record.data.counts_as != "adjustment"


def _row(record: Record) -> Sequence[Any]:
    """A transfer's event as the database gives it, except that a lost call keeps its own type."""
    event: Any = record.data
    kind = getattr(event, "call", event.counts_as)
    player, provider = record.history.removeprefix(PLAYER), getattr(event, "provider", None)
    return record.at, event.reference, player, kind, abs(event.amount), provider


def _dated(rows: Iterable[Sequence[Any]], zone: str) -> Iterator[LoggedTransfer]:
    for at, reference, *rest in rows:
        with suppress(ValueError, OverflowError):  # a forged time, which lies in no period
            moment = datetime.fromisoformat(at).astimezone(ZoneInfo(zone))
            ours = LoggedTransfer(moment, reference.removeprefix(CHARGEBACK_PREFIX), *rest)
            yield ours if ours.reference == reference else replace(ours, booked_by_ops=True)
