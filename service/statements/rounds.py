"""The calls in our log that a wallet's statement is matched against."""

from collections.abc import Callable, Sequence

from service.domain.events.declaration import Unique
from service.domain.events.player import BetRequested, LostCallBooked
from service.domain.ledger.period import Period
from service.domain.ledger.rounds import Round, RoundEvent, fold_rounds
from service.domain.markets import Market, Selection
from service.domain.player.refusals import ReferenceReused
from service.log.envelope import PLAYER
from service.projections.histories import rounds
from service.reports.queries import records_at
from service.statements.matching.entries import LoggedTransfer, StatementLine
from service.statements.matching.matching import MARGIN_DAYS
from service.statements.matching.wallet_calls import expected_calls
from service.statements.payments import booked_among
from service.statements.unindexed import unindexed
from service.store.database import cursors, positions, transfers
from service.store.log import Log
from service.store.refusals import IndexIncomplete

_DAYS_OWED = 7  # how long before the period a round may begin, and its closing still be missed
_EVENTS_AT_ONCE = 3000


def read_calls(
    log: Log,
    market_of: Callable[[str], Market],
    market: Market,
    period: Period,
    lines: Sequence[StatementLine],
) -> tuple[list[LoggedTransfer], list[int] | None]:
    """The market's calls of the period and its margins, and those of any time that `lines` name.

    If the database is too far behind for the list to be complete, its cursors come with it.
    """
    database, near = log.database, period.widened(MARGIN_DAYS)
    selection, folded = Selection(market.brand, market.currency), dict[str, Round]()

    def fold(found: Sequence[rounds.RoundPlaces]) -> None:
        places = [(each.shard, position) for each in found for position in each.positions]
        for first in range(0, len(places), _EVENTS_AT_ONCE):
            for record in records_at(log, places[first : first + _EVENTS_AT_ONCE]):
                fold_rounds(folded, record)

    with database.snapshot():
        done = cursors.positions(database, positions.NAME)
        since = period.widened(_DAYS_OWED).start
        fold(rounds.active(database, selection, since, near.start, near.end))
        recent = unindexed(log, done, BetRequested | RoundEvent | LostCallBooked)
        known = {*folded, *(each.closing_id for each in folded.values())}
        unknown = {line.reference for line in lines} - known
        debits = {getattr(each.data, "debit", None) for each in recent or []} - {None}
        fold(rounds.under(database, selection, sorted(map(str, unknown | (debits - known)))))
        booked = [(row.shard, row.position) for row in transfers.under(database, sorted(unknown))]
    ours = [
        each
        for each in (*records_at(log, booked), *(recent or []))
        if market_of(each.history.removeprefix(PLAYER)) == market
    ]
    for record in ours:
        fold_rounds(folded, record)
    lost = (r for r in ours if isinstance(r.data, LostCallBooked) and r.data.reference in unknown)
    calls = expected_calls([*folded.values()], booked_among(lost, period.zone), lines, period.zone)
    return calls, done if recent is None else None


def check_lost(log: Log, player_id: str, call_id: str) -> None:
    """Refuse a call that belongs to a round in the log, or that was booked to another player."""
    database = log.database
    with database.snapshot():
        done = cursors.positions(database, positions.NAME)
        of_round = bool(rounds.under(database, Selection(), [call_id]))
        owners = {
            row.player for row in transfers.under(database, [call_id]) if row.type == "adjustment"
        }
    recent = unindexed(log, done, BetRequested | RoundEvent | LostCallBooked)
    if recent is None:
        raise IndexIncomplete(0, "See that a worker runs.")
    for record in recent:
        of_round |= record.data.unique_ids().get(Unique.WALLET_ID) == call_id
        if record.data.unique_ids().get(Unique.REFERENCE) == call_id:
            owners.add(record.history.removeprefix(PLAYER))
    if of_round or owners - {player_id}:
        raise ReferenceReused(f"The log has the call {call_id} already, so it is not lost.")
