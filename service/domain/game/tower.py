"""The rules of the tower: pairs, the Gate, sets and scoring.

A rule set never changes once hands were played under it. A changed rule gets a new name.
"""

from bisect import bisect_right
from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from service.domain.game.cards import HERO, Cards

FIRST_ROW = 2
LAST_ROW = 8
TOWER_CARDS = 36


class Rules(StrEnum):
    CLASSIC = "classic"
    TAVERN = "tavern"


class Outcome(StrEnum):
    CASHED_OUT = "cashed_out"
    MISFORTUNE = "misfortune"
    TOP = "top"
    JACKPOT = "jackpot"
    VOID = "void"


class Terms(Struct, frozen=True):
    """All that decides what a hand's cards are worth. `par` points return the stake."""

    rules: Rules
    copies: int
    heroes: int = 4
    par: int = 15


class Row(Struct, frozen=True):
    """A scored row. `cards` is `dealt` after any Gate swap; indexes count from 0."""

    row: int
    dealt: Cards
    cards: Cards
    gate_at: int | None
    burned: tuple[int, ...]
    offer: int
    multiplier: int
    points: int
    payout: int

    @property
    def fell(self) -> bool:
        return _falls(self.cards, self.burned)


def cards_through(row: int) -> int:
    """How many cards are dealt down to and including `row`, the Gate among them."""
    return row * (row + 1) // 2


_CARDS_THROUGH = [cards_through(row) for row in range(FIRST_ROW, LAST_ROW + 1)]


def spent_gate(rows: Sequence[Row]) -> int | None:
    """The Gate, if one of these rows has turned it face up."""
    for row in rows:
        if row.gate_at is not None:
            return row.cards[row.gate_at]
    return None


def ending(rows: Sequence[Row]) -> Outcome | None:
    """How the last row ends the hand, or None if the player has a choice."""
    if rows[-1].fell:
        return Outcome.MISFORTUNE
    if rows[-1].row < LAST_ROW:
        return None
    return Outcome.JACKPOT if spent_gate(rows) is None else Outcome.TOP


def next_row(terms: Terms, stake: int, above: Sequence[Row], deck: Cards) -> Row:
    """Deal and score the row under `above`. `deck` is the hand's cards in deal order."""
    number = len(above) + FIRST_ROW
    end = cards_through(number)
    cards = dealt = deck[end - number : end]
    burned = _burned(above[-1].cards, cards) if above else ()
    gate_at = None
    if burned and _falls(cards, burned) and spent_gate(above) is None:
        gate_at = burned[0]
        cards = (*dealt[:gate_at], deck[0], *dealt[gate_at + 1 :])
        burned = _burned(above[-1].cards, cards)

    classic = terms.rules is Rules.CLASSIC
    multiplier = above[-1].multiplier if classic and above else 1
    if burned and _falls(cards, burned):
        return Row(number, dealt, cards, gate_at, burned, 0, multiplier, 0, 0)

    if cards.count(cards[0]) == number:
        multiplier = number
    offer = sum(cards) if classic else sum(cards) - sum(cards[index] for index in burned)
    points = offer * multiplier
    if number == LAST_ROW and gate_at is None and spent_gate(above) is None:
        points = (
            sum(deck[:TOWER_CARDS]) * multiplier
            if classic
            else points + sum(row.points for row in above)
        )
    payout = points * stake // terms.par
    return Row(number, dealt, cards, gate_at, burned, offer, multiplier, points, payout)


def build(terms: Terms, stake: int, deck: Cards) -> tuple[Row, ...]:
    """Every row that `deck` holds, down to where the tower ends or the cards run out."""
    rows: list[Row] = []
    for _ in range(bisect_right(_CARDS_THROUGH, len(deck))):
        rows.append(row := next_row(terms, stake, rows, deck))
        if row.burned and row.fell:
            break
    return tuple(rows)


def _burned(above: Cards, cards: Cards) -> tuple[int, ...]:
    burned: tuple[int, ...] = ()
    for index, card in enumerate(above):
        if card != HERO:
            if cards[index] == card and index not in burned:
                burned += (index,)
            if cards[index + 1] == card:
                burned += (index + 1,)
    return burned


def _falls(cards: Cards, burned: tuple[int, ...]) -> bool:
    return bool(burned) and HERO not in cards
