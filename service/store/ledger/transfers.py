"""Deposits and withdrawals by time, for matching against a provider's statement."""

from collections.abc import Iterator
from datetime import datetime

import msgspec

from service.ledger.period import Period
from service.ledger.statements.matching import Transfer
from service.ledger.statements.reader import Direction
from service.log.records import PLAYER, Record
from service.player.events import Deposited, Withdrawn
from service.store.ledger.time_index import Additions, Window, newest_first, note_of
from service.store.log import Log

LISTED = {Deposited: "deposit", Withdrawn: "withdrawal"}
_LIST = "transfers"
_FIRST_READ = 8000
_read_note = msgspec.json.Decoder(tuple[datetime, str, str, Direction, int, str | None]).decode


def enter(lists: Additions, position: int, record: Record) -> None:
    """The note is the whole transfer: a statement needs 100,000 of them at once."""
    if isinstance(event := record.data, Deposited | Withdrawn):
        player, direction = record.history.removeprefix(PLAYER), LISTED[type(event)]
        note = (record.at, event.reference, player, direction, event.amount, event.provider)
        lists.add([_LIST], record.at, position, msgspec.json.encode(note))


def read_transfers(log: Log, period: Period, provider: str | None) -> Iterator[Transfer]:
    """Newest first. With no provider named, those of every provider and of none."""
    wanted = provider and provider.casefold()
    for member in newest_first(log, [_LIST], Window(period.start, period.end), _FIRST_READ):
        transfer = Transfer(*_read_note(note_of(member)))
        if not wanted or wanted == (transfer.provider or "").casefold():
            yield transfer
