"""One recorded hand step by step, beside what its seeds give."""

from collections.abc import Iterator, Sequence
from typing import assert_never

from msgspec import Struct

from service.domain.audit.faults import NONSENSE, FaultKind, Objection
from service.domain.audit.hands import check_settlement
from service.domain.events import player as events
from service.domain.events.house import HouseEvent
from service.domain.events.records import Entry
from service.domain.game.replay import replay_seeds
from service.domain.game.tower import Row
from service.domain.money import Money
from service.domain.player.state import Hand


class Step(Struct, frozen=True):
    seq: int
    position: int
    at: str
    actor: str
    action: str
    row: Row | None
    stack_before: int
    stack_after: int


class Mismatch(Struct, frozen=True):
    kind: FaultKind
    detail: str


def steps(hand: Hand, entries: Sequence[Entry]) -> Iterator[Step]:
    """`entries` are the hand's events. Its commitment is shown with the stack as the bet met it."""
    stack, rows = hand.stack_before, iter(hand.rows)
    for entry in entries:
        record, before, row = entry.record, stack, None
        match event := record.data:
            case events.SeedCommitted() | events.BetFailed():
                action = "commit"
            case events.BetRequested():
                action = "request"
            case events.BetPlaced(stake=stake):
                action, stack = "bet", stack if hand.debit else stack - stake
            case events.RowDealt():
                action, row = "deal", next(rows, None)
            case events.CashedOut():
                action = "cash_out"
            case events.HandVoided():
                action = "void"
            case events.HandSettled(payout=payout):
                action, stack = "settle", stack if hand.debit else stack + payout
            case _ if isinstance(event, events.OutsideHands | HouseEvent):
                continue  # only a damaged log gives a hand one of these
            case _:
                assert_never(event)
        yield Step(record.seq, entry.position, record.at, record.actor, action, row, before, stack)


def compare(hand: Hand, money: Money) -> tuple[Mismatch | None, tuple[Row, ...]]:
    """The first thing that differs from what the seeds give, or else the rows never dealt."""
    bet, settled = hand.bet, hand.settled
    if settled is None or settled.server_seed is None:
        return None, ()
    try:
        check_settlement(hand, settled, money)
        tower = replay_seeds(bet.terms, bet.stake, settled.server_seed, bet.client_seed, bet.hand)
    except Objection as objection:
        return Mismatch(objection.kind, str(objection)), ()
    except NONSENSE:
        return Mismatch(FaultKind.ILLEGAL_EVENT, "No deck deals a hand on these terms."), ()
    return None, tower.rows[len(hand.rows) :]
