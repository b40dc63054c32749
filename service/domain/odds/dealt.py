"""Settled hands, gathered from a shard's events.

A hand whose events are damaged is left out, so that it cannot stop the counting of all the others.
Reporting it is the verifier's job.
"""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from schemas.limits import MAX_AMOUNT
from service.domain.events.player import BetPlaced, HandSettled, RowDealt
from service.domain.events.records import Record, legible
from service.domain.game.cards import HERO, RANKS, Cards
from service.domain.game.tower import TOWER_CARDS, Row, build, cards_through
from service.domain.odds.next_row import unseen_cards
from service.log.envelope import player_of

_CARDS = {HERO, *RANKS}
_PAYOUT_BOUND = 2**63


class HandSoFar(Struct, frozen=True, array_like=True):
    """`cards` are in deal order. A Hero stands in for the Gate until that is spent."""

    bet: BetPlaced
    cards: Cards = (HERO,)


class PlayedHand(Struct, frozen=True):
    player: str
    at: str
    bet: BetPlaced
    rows: tuple[Row, ...]
    settled: HandSettled


def readable(lines: Iterable[bytes]) -> Iterator[Record]:
    return filter(None, map(legible, lines))


def settled_hands(
    records: Iterable[Record], open_hands: dict[str, HandSoFar]
) -> Iterator[PlayedHand]:
    """The hands that these records settle. `open_hands`, by history, is kept up to date.

    Voids are among them. Only a hand that still stands can be void, so the rest are no fair sample.
    """
    for record in records:
        history = record.history
        match event := record.data:
            case BetPlaced():
                open_hands[history] = HandSoFar(event)
            case RowDealt() if history in open_hands:
                hand = _with_row(open_hands.pop(history), event)
                if len(hand.cards) == cards_through(event.row):
                    open_hands[history] = hand
            case HandSettled() if history in open_hands:
                hand = open_hands.pop(history)
                if _is_possible(hand, event) and (rows := _rows(hand)):
                    yield PlayedHand(player_of(history) or "", record.at, hand.bet, rows, event)


def _with_row(hand: HandSoFar, row: RowDealt) -> HandSoFar:
    gate = () if row.gate_at is None else row.cards[row.gate_at : row.gate_at + 1]
    return HandSoFar(hand.bet, (gate or hand.cards[:1]) + hand.cards[1:] + row.dealt)


def _is_possible(hand: HandSoFar, settled: HandSettled) -> bool:
    possible = hand.bet.stake <= MAX_AMOUNT and 0 <= settled.payout < _PAYOUT_BOUND
    return possible and settled.hand == hand.bet.hand


def _rows(hand: HandSoFar) -> tuple[Row, ...]:
    """The hand's rows. Empty if no deck of the hand's terms could have dealt them."""
    terms = hand.bet.terms
    if not _CARDS.issuperset(hand.cards) or sum(unseen_cards(terms, ())) < TOWER_CARDS:
        return ()
    rows = build(terms, hand.bet.stake, hand.cards)
    return rows if min(unseen_cards(terms, rows)) >= 0 else ()
