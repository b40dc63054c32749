"""The calls in our log that a wallet's statement is matched against."""

from collections.abc import Callable, Sequence

from service.domain.events.declaration import Unique
from service.domain.events.player import LostCallBooked
from service.domain.events.records import Record
from service.domain.ledger.period import Period
from service.domain.ledger.rounds import RoundEvent, fold_rounds
from service.domain.markets import Market, Selection
from service.domain.player.refusals import ReferenceReused
from service.log.envelope import PLAYER
from service.projections.histories import rounds
from service.statements.matching.entries import LoggedTransfer, StatementLine
from service.statements.matching.matching import MARGIN_DAYS
from service.statements.matching.wallet_calls import expected_calls
from service.statements.payments import booked_among, records_of
from service.statements.unindexed import unindexed
from service.store.database import transfers
from service.store.log import Log
from service.store.refusals import IndexIncomplete

_DAYS_OWED = 7  # how long before the period a round may begin, and its closing still be missed


def read_calls(
    log: Log,
    recent: Sequence[Record],
    period: Period,
    lines: Sequence[StatementLine],
    market: Market,
    market_of: Callable[[str], Market],
) -> list[LoggedTransfer]:
    """The market's calls of the period and its margins, and those of any time that `lines` name."""
    database, selection = log.database, Selection(market.brand, market.currency)
    since, near = period.widened(_DAYS_OWED).start, period.widened(MARGIN_DAYS)
    folded = {r.id: r for r in rounds.active(database, selection, since, near.start, near.end)}
    closings = (each.closing_id for each in folded.values())
    unknown = {line.reference for line in lines}.difference(folded, closings)
    changed = {r.data.debit for r in recent if isinstance(r.data, RoundEvent) and r.data.debit}
    folded |= {r.id: r for r in rounds.with_ids(database, selection, sorted(unknown | changed))}
    booked = records_of(log, transfers.with_references(database, sorted(unknown)))
    ours = [r for r in (*booked, *recent) if market_of(r.history.removeprefix(PLAYER)) == market]
    for record in ours:
        fold_rounds(folded, record)
    lost = booked_among(
        (r for r in ours if isinstance(r.data, LostCallBooked)), unknown, period.zone
    )
    return expected_calls([*folded.values()], lost, lines, period.zone)


def check_lost(log: Log, player_id: str, call_id: str) -> None:
    """Refuse a call that belongs to a round in the log, or that was booked to another player."""
    with log.database.snapshot():
        recent, stopped_at = unindexed(log)
        of_round = any(rounds.with_ids(log.database, Selection(), [call_id]))
        booked = transfers.with_references(log.database, [call_id])
        owners = {row.player for row in booked if row.type == "adjustment"}
    if stopped_at:
        raise IndexIncomplete(0, "See that a worker runs.")
    for record in recent:
        of_round |= record.data.unique_ids().get(Unique.WALLET_ID) == call_id
        if isinstance(record.data, LostCallBooked) and record.data.reference == call_id:
            owners.add(record.history.removeprefix(PLAYER))
    if of_round or owners - {player_id}:
        raise ReferenceReused(f"The log has the call {call_id} already, so it is not lost.")
