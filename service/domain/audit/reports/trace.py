"""One recorded hand step by step, beside what its seeds give."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from service.domain.audit.faults import NONSENSE, FaultKind, Objection
from service.domain.audit.rules.hands import check_settlement
from service.domain.events import player as events
from service.domain.events.records import Entry
from service.domain.game.tower import Row, build
from service.domain.money import Money
from service.domain.player.state import Hand, cards_of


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
    """A step for each of the hand's events. The commitment shows the stack just before the bet."""
    stack, rows = hand.stack_before, iter(hand.rows)
    for entry in entries:
        record, before, row = entry.record, stack, None
        match record.data:
            case events.SeedCommitted() | events.BetFailed():
                action = "commit"
            case events.BetRequested():
                action = "request"
            case events.BetPlaced():
                action, stack = "bet", hand.stack_in_play
            case events.RowDealt():
                action, row = "deal", next(rows, None)
            case events.CashedOut():
                action = "cash_out"
            case events.HandVoided():
                action = "void"
            case events.HandSettled():
                action, stack = "settle", hand.stack_after
            case _:
                continue  # only a damaged log gives a hand one of these
        yield Step(record.seq, entry.position, record.at, record.actor, action, row, before, stack)


def compare(hand: Hand, money: Money) -> tuple[Mismatch | None, tuple[Row, ...]]:
    """The first thing that differs from what the seeds give, or else the rows never dealt."""
    bet, settled = hand.bet, hand.settled
    if settled is None or settled.server_seed is None:
        return None, ()
    try:
        check_settlement(hand, settled, money)
        rows = build(bet.terms, bet.stake, cards_of(bet, settled.server_seed))
    except Objection as objection:
        return Mismatch(objection.kind, str(objection)), ()
    except NONSENSE:
        return Mismatch(FaultKind.ILLEGAL_EVENT, "No deck deals a hand on these terms."), ()
    return None, rows[len(hand.rows) :]
