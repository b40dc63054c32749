"""The rules of the tower again, compiled, for dealing hundreds of millions of rows.

It scores every deck as `service.domain.game.tower` does. A `PackedHand` holds only what its
player has seen, so nothing that is computed from one can depend on a card to come.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from service.domain.game.cards import HERO, fresh_deck
from service.domain.game.tower import FIRST_ROW, LAST_ROW, Rules, Terms

Deck = NDArray[np.int8]
_Function = TypeVar("_Function", bound=Callable[..., object])


def compiled(function: _Function) -> _Function:
    """Compile on first use, to machine code that threads can run side by side."""
    return cast(_Function, numba.njit(nogil=True, error_model="numpy")(function))


def inlined(function: _Function) -> _Function:
    """Compile a step that makes no array. Without reference counting it costs half as much."""
    options: dict[str, Any] = {"error_model": "numpy", "forceinline": True, "_nrt": False}
    return cast(_Function, numba.njit(**options)(function))


class PackedHand(NamedTuple):
    """A hand after one of its rows. Cards and counts are packed, so that it lives in registers."""

    row: int
    cards: int  # the row as it stands, a byte to a card
    unseen: int  # how many of each card are still face down, a byte to a rank
    gate_spent: bool
    fell: bool
    multiplier: int
    banked: int  # what these rows add to a jackpot
    points: int


class Game(NamedTuple):
    classic: bool
    last_row: int
    full_deck: int  # packed as `PackedHand.unseen`


def game_of(rules: Rules, deck: Deck, last_row: int = LAST_ROW) -> Game:
    return Game(rules is Rules.CLASSIC, last_row, sum(1 << 8 * int(card) for card in deck))


def deck_of(terms: Terms) -> Deck:
    return np.array(fresh_deck(terms.copies, terms.heroes), np.int8)


@inlined
def byte(packed: int, index: int) -> int:
    return packed >> 8 * index & 0xFF


@inlined
def new_hand(game: Game) -> PackedHand:
    """The Gate alone. Its row reads as a Hero, because row 2 is not checked against it."""
    return PackedHand(FIRST_ROW - 1, HERO, game.full_deck, False, False, 1, 0, 0)


@inlined
def is_over(game: Game, hand: PackedHand) -> bool:
    return hand.fell or hand.row == game.last_row


@inlined
def deal(game: Game, hand: PackedHand, deck: Deck) -> PackedHand:
    """Score the next row. `deck` is in deal order, the Gate first."""
    row = hand.row + 1
    cards, unseen, gate_spent = 0, hand.unseen, hand.gate_spent
    for index in range(row):
        card = int(deck[row * hand.row // 2 + index])
        cards |= card << 8 * index
        unseen -= 1 << 8 * card

    gate = int(deck[0])
    total, burned, leftmost, falls = _check(hand.cards, cards, row)
    if falls and not gate_spent:
        cards += gate - byte(cards, leftmost) << 8 * leftmost
        unseen -= 1 << 8 * gate
        gate_spent = True
        total, burned, leftmost, falls = _check(hand.cards, cards, row)
    if falls:
        return PackedHand(row, cards, unseen, gate_spent, True, 1, 0, 0)

    is_set = cards >> 8 == cards & (1 << 8 * hand.row) - 1
    multiplier = row if is_set else hand.multiplier if game.classic else 1
    points = (total if game.classic else total - burned) * multiplier
    banked = hand.banked + (total if game.classic else points)
    if row == game.last_row and not gate_spent:
        points = (banked + gate) * multiplier if game.classic else banked
    return PackedHand(row, cards, unseen, gate_spent, False, multiplier, banked, points)


@inlined
def deal_at_random(game: Game, hand: PackedHand, deck: Deck, random: Generator) -> PackedHand:
    """Deal a row from the cards that `hand` has not seen, of which an unspent Gate is one.

    The cards that it has seen stay where they are, so any number of rows can be tried from it.
    """
    start = (hand.row + 1) * hand.row // 2
    if not hand.gate_spent:
        pick = start + int(random.random() * (len(deck) - start + 1))
        if pick < len(deck):
            deck[0], deck[pick] = deck[pick], deck[0]
    for place in range(start, start + hand.row + 1):
        pick = place + int(random.random() * (len(deck) - place))
        deck[place], deck[pick] = deck[pick], deck[place]
    return deal(game, hand, deck)


@inlined
def _check(above: int, cards: int, row: int) -> tuple[int, int, int, bool]:
    """A row's sum, the sum of its burned cards, the leftmost of them, and whether it falls."""
    total = burned = leftmost = heroes = 0
    for index in range(row - 1, -1, -1):
        card = byte(cards, index)
        touches = (card == byte(above, index)) | (card == byte(above << 8, index))
        total += card
        burned += card * touches
        leftmost = index if card * touches else leftmost
        heroes += card == HERO
    return total, burned, leftmost, (burned > 0) & (heroes == 0)
