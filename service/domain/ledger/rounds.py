"""A round: one debit of a seamless wallet, and how it closed."""

from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from service.domain.events import player as events
from service.domain.events.records import Record
from service.domain.game.tower import Outcome
from service.domain.player.state import TransactionKind
from service.log.envelope import PLAYER

RoundEvent = events.BetPlaced | events.BetFailed | events.HandSettled | events.Delivery


class RoundStatus(StrEnum):
    REQUESTED = "requested"
    REFUSED = "refused"
    PLAYING = "playing"
    OWED = "owed"
    CLOSED = "closed"
    ALREADY_CLOSED = "already_closed"
    SETTLED_BY_OTHER_MEANS = "settled_by_other_means"
    CONFIRMED_LATE = "confirmed_late"


class Round(Struct, frozen=True, gc=False):
    """`id` is the debit's. `closing` is the credit or rollback that the wallet is, or was, owed."""

    id: str
    requested_at: str
    player: str
    session: str | None
    table: str
    hand: int
    stake: int
    status: RoundStatus = RoundStatus.REQUESTED
    outcome: Outcome | None = None
    code: str | None = None
    closing: TransactionKind | None = None
    closing_id: str | None = None
    closing_amount: int | None = None
    closed_at: str | None = None
    free: str | None = None

    @property
    def cost(self) -> int:
        """The amount of the debit."""
        return self.stake if self.free is None else 0


_DELIVERED: dict[type, RoundStatus] = {
    events.WalletConfirmed: RoundStatus.CLOSED,
    events.SettledByOtherMeans: RoundStatus.SETTLED_BY_OTHER_MEANS,
    events.WalletConfirmedLate: RoundStatus.CONFIRMED_LATE,
}


def fold_rounds(rounds: dict[str, Round], record: Record) -> None:
    """Apply an event to `rounds`, which are by debit. An unknown round's event is ignored."""
    event = record.data
    if isinstance(event, events.BetRequested):
        bet = (event.session, event.table, event.hand, event.stake)
        rounds[event.debit] = Round(
            event.debit, record.at, record.history.removeprefix(PLAYER), *bet, free=event.free
        )
    elif isinstance(event, RoundEvent) and event.debit in rounds:
        rounds[event.debit] = _after(rounds[event.debit], event, record.at)


def _after(round_: Round, event: RoundEvent, at: str) -> Round:
    match event:
        case events.BetPlaced():
            return replace(round_, status=RoundStatus.PLAYING)
        case events.BetFailed(rollback=str(rollback)):
            failed = replace(round_, code=event.code)
            return _owed(failed, TransactionKind.ROLLBACK, rollback, event.cost)
        case events.BetFailed():
            return replace(round_, status=RoundStatus.REFUSED, code=event.code, closed_at=at)
        case events.HandSettled():
            settled = replace(round_, outcome=event.outcome)
            return _owed(settled, TransactionKind.CREDIT, event.credit, event.payout)
        case events.WalletAlreadyClosed() if round_.closed_at:
            return round_
        case events.WalletAlreadyClosed():
            return replace(round_, status=RoundStatus.ALREADY_CLOSED)
        case events.Delivery():
            return replace(round_, status=_DELIVERED[type(event)], closed_at=at)


def _owed(round_: Round, kind: TransactionKind, closing_id: str | None, amount: int) -> Round:
    return replace(
        round_, status=RoundStatus.OWED, closing=kind, closing_id=closing_id, closing_amount=amount
    )
