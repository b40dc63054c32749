"""Deposits and withdrawals by time, for matching against a provider's statement.

A transfer that is not yet in the database would look missing, so those are read from the log.
"""

from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from datetime import datetime
from typing import Any

from service.domain.events.player import TRANSFER_TYPES, Deposited, Withdrawn
from service.domain.events.records import legible
from service.domain.ledger.period import Period
from service.log.envelope import PLAYER
from service.statements.matching.entries import LoggedTransfer
from service.store.database import cursors, positions, transfers
from service.store.log import PAGE, Log

MOST_UNCOUNTED = 200_000  # events read from the log for one statement


def read_payments(
    log: Log, period: Period, provider: str | None, undone: Set[tuple[str, int]] = frozenset()
) -> tuple[list[LoggedTransfer], list[int] | None]:
    """The provider's transfers, oldest first. With no provider named, all transfers.

    A transfer from before the period is among them if its reference and amount are in `undone`.
    If the database is too far behind for the list to be complete, its cursors come with it.
    """
    with log.database.snapshot():
        done = cursors.positions(log.database, positions.NAME)
        rows = list(transfers.payments(log.database, period.start, period.end))
        sought = {reference for reference, _ in undone}.difference(row[1] for row in rows)
        named = transfers.payments_under(log.database, sorted(sought))
        rows[:0] = sorted(tuple(row) for row in named if row.at < period.start)
    sizes = log.sizes()
    if complete := sum(sizes) - sum(done) <= MOST_UNCOUNTED:
        rows = sorted([*rows, *_uncounted(log, done, sizes)], key=lambda row: tuple(row[:3]))
    wanted = provider and provider.casefold()
    found = [
        each
        for each in _dated(rows)
        if wanted in (None, (each.provider or "").casefold())
        and (
            each.date in period
            or (each.date < period.first and (each.reference, each.amount) in undone)
        )
    ]
    return found, None if complete else done


def _uncounted(log: Log, done: list[int], sizes: list[int]) -> Iterator[Sequence[Any]]:
    for shard, (cursor, size) in enumerate(zip(done, sizes, strict=True)):
        lines = (line for after in range(cursor, size, PAGE) for line in log.scan(shard, after))
        for record in filter(None, (legible(raw) for _, raw in lines)):
            if isinstance(event := record.data, Deposited | Withdrawn):
                player, kind = record.history.removeprefix(PLAYER), TRANSFER_TYPES[type(event)]
                yield record.at, event.reference, player, kind, event.amount, event.provider


def _dated(rows: list[Sequence[Any]]) -> Iterator[LoggedTransfer]:
    for at, *rest in rows:
        with suppress(ValueError):  # a forged time, which lies in no period
            yield LoggedTransfer(datetime.fromisoformat(at), *rest)
