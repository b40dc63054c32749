"""The debits of seamless wallets, newest first, for an operator to match with their own records."""

from service.casino import Casino
from service.clock import Instant
from service.domain.events.player import BetRequested
from service.domain.events.records import legible
from service.domain.ledger.rounds import Round, fold_rounds
from service.projections.histories import rounds
from service.projections.lag import PATIENCE_SECONDS, lag_at
from service.reports.timeline_lists import records_at
from service.store.database import cursors, displaced, positions
from service.store.database.timeline import Page, Window, newest_of
from service.store.refusals import IndexIncomplete

_DEBITS_AT_ONCE = 1000


def counted_until(casino: Casino) -> Instant:
    """The list has every event before this time. It is refused while workers are far behind.

    An operator takes a debit that is not listed for lost, and refunds it.
    """
    done = cursors.positions(casino.database, positions.NAME)
    sizes = casino.log.sizes()
    lag = lag_at(casino.log, done, sizes, casino.clock())
    if lag.seconds > PATIENCE_SECONDS:
        waiting = (shard for shard, size in enumerate(sizes) if done[shard] < size)
        raise IndexIncomplete(next(waiting), f"They end at {lag.as_of}. See that a worker runs.")
    return lag.as_of


def logged_rounds(casino: Casino, debit: str | None, window: Window, limit: int) -> Page[Round]:
    found, cursor = rounds.latest(casino.database, debit, window, limit)
    folded: dict[str, Round] = {}
    places = [(each.shard, position) for each in found for position in each.positions]
    for record in records_at(casino.log, places):
        fold_rounds(folded, record)
    return list(folded.values()), cursor


def lost_rounds(casino: Casino, debit: str | None, window: Window, limit: int) -> Page[Round]:
    """Rounds whose request a restore took out of the log, as they last stood in the database."""
    folded: dict[str, Round] = {}
    places = {}
    for shard, position, raw in displaced.all_events(casino.database):
        if b'"debit"' in raw and (record := legible(raw)):
            fold_rounds(folded, record)
            if isinstance(record.data, BetRequested) and debit in (None, record.data.debit):
                places[record.data.debit] = (record.at, shard, position)
    debits = list(places)
    for first in range(0, len(debits), _DEBITS_AT_ONCE):
        for back in rounds.known(casino.database, debits[first : first + _DEBITS_AT_ONCE]):
            del places[back]  # a later restore has brought it back
    return newest_of([(place, folded[each]) for each, place in places.items()], window, limit)
