"""Deposits and withdrawals by time, for matching against a provider's statement.

A transfer that the ledger has yet to count would look missing, so those are read from the log.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

import msgspec

from service.adapters.log import PAGE, Log
from service.domain.events.player import Deposited, Withdrawn
from service.domain.events.records import Record, legible
from service.domain.ledger.period import Period
from service.domain.ledger.statements.entries import Direction, Transfer
from service.log.envelope import PLAYER
from service.projections.ledger.layout import READER
from service.projections.ledger.time_index import Additions, Window, newest_first, note_of
from service.projections.runner import cursors

LISTED = {Deposited: "deposit", Withdrawn: "withdrawal"}
MOST_UNCOUNTED = 200_000  # events read from the log for one statement
_LIST = "transfers"
_FIRST_READ = 8000
_read_note = msgspec.json.Decoder(tuple[datetime, str, str, Direction, int, str | None]).decode


def enter(lists: Additions, position: int, record: Record) -> None:
    if note := _note(record):
        lists.add([_LIST], record.at, position, note)


def read_transfers(
    log: Log, period: Period, provider: str | None
) -> tuple[list[Transfer], list[int] | None]:
    """Oldest first; with no provider named, those of every provider and of none.

    If the ledger is too far behind for the list to be complete, its cursors come with it.
    """
    done, sizes = cursors(log, READER), log.sizes()
    listed = newest_first(log, [_LIST], Window(period.start, period.end), _FIRST_READ)
    notes = {*map(note_of, listed)}
    complete = sum(sizes) - sum(done) <= MOST_UNCOUNTED
    if complete:
        notes.update(_uncounted(log, done, sizes))
    wanted = provider and provider.casefold()
    transfers = [
        each
        for each in _readable(sorted(notes))
        if each.date in period and wanted in (None, (each.provider or "").casefold())
    ]
    return transfers, None if complete else done


def _note(record: Record) -> bytes | None:
    """The whole transfer, time first: a statement needs 100,000 of them at once, in order."""
    if not isinstance(event := record.data, Deposited | Withdrawn):
        return None
    player, direction = record.history.removeprefix(PLAYER), LISTED[type(event)]
    return msgspec.json.encode(
        (record.at, event.reference, player, direction, event.amount, event.provider)
    )


def _uncounted(log: Log, done: list[int], sizes: list[int]) -> Iterator[bytes]:
    for shard, (cursor, size) in enumerate(zip(done, sizes, strict=True)):
        for after in range(cursor, size, PAGE):
            for _, raw in log.scan(shard, after):
                if (record := legible(raw)) and (note := _note(record)):
                    yield note


def _readable(notes: list[bytes]) -> Iterator[Transfer]:
    for note in notes:
        with suppress(msgspec.ValidationError):  # a forged time, which lies in no period
            yield Transfer(*_read_note(note))
