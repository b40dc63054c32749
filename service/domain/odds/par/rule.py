"""The stopping rule: deal while a regression says that dealing is worth more than the offer.

The features need only be good guesses. Poor ones widen the bracket, and cannot make it wrong.
"""

import math

import numpy as np
from numpy.typing import NDArray

from schemas.limits import MAX_COPIES
from service.domain.game.cards import HERO
from service.domain.game.tower import LAST_ROW
from service.domain.odds.par.kernel import Game, PackedHand, byte, inlined, is_over

FEATURES = 22
Rule = NDArray[np.float64]
"""A weight for each row, state of the Gate and feature."""

_ORDERED_DRAWS = np.array(
    [[math.perm(held, drawn) for drawn in range(LAST_ROW + 1)] for held in range(MAX_COPIES + 1)],
    np.float64,
)


def blank_rule() -> Rule:
    return np.zeros((LAST_ROW, 2, FEATURES))


@inlined
def worth(game: Game, rule: Rule, hand: PackedHand) -> float:
    """What the rule expects of a hand: its points, or more if it would deal."""
    if is_over(game, hand):
        return float(hand.points)
    return max(float(hand.points), worth_of_dealing(game, rule, hand))


@inlined
def worth_of_dealing(game: Game, rule: Rule, hand: PackedHand) -> float:
    seen, total = features(game, hand), 0.0
    for index in range(FEATURES):
        total += rule[hand.row, int(hand.gate_spent), index] * seen[index]
    return total


@inlined
def features(game: Game, hand: PackedHand) -> tuple[float, ...]:
    """The ways in which the next row can stand, each times what it might then be worth."""
    numbers, mean, bunching = _number_cards(hand)
    unseen = numbers + byte(hand.unseen, HERO)
    heroes = 1 - numbers / unseen
    no_hero, sets, set_ranks = _draws(hand, numbers, unseen)
    unburned, pairs, paired_ranks = _pairs(hand, numbers)

    by_hero, clean = 1 - no_hero, no_hero * unburned
    by_gate = 0.0 if hand.gate_spent else clean * pairs * (1 - heroes) + (no_hero - clean) * heroes
    stands = by_hero + clean + by_gate
    carried = float(hand.multiplier) if game.classic else 1.0
    jackpot = 0.0 if hand.gate_spent else carried * hand.banked * (by_hero + clean)
    return (
        1.0,
        stands,
        sets,
        set_ranks,
        jackpot,
        jackpot * heroes,
        jackpot * heroes * heroes,
        carried,
        carried * set_ranks,
        carried * by_hero,
        carried * by_hero * mean,
        carried * by_hero * heroes,
        carried * by_hero * paired_ranks,
        carried * clean,
        carried * clean * mean,
        carried * clean * heroes,
        carried * clean * (paired_ranks - pairs * mean),
        carried * by_gate,
        carried * by_gate * mean,
        carried * by_gate * (paired_ranks - pairs * mean),
        carried * stands * bunching,
        carried * stands * mean * mean,
    )


@inlined
def _number_cards(hand: PackedHand) -> tuple[int, float, float]:
    """How many number cards are unseen, their mean rank, and the chance that two match."""
    numbers = ranks = squares = 0
    for rank in range(1, 8):
        held = byte(hand.unseen, rank)
        numbers += held
        ranks += held * rank
        squares += held * held
    share = 1 / max(numbers, 1)
    return numbers, ranks * share, squares * share * share


@inlined
def _draws(hand: PackedHand, numbers: int, unseen: int) -> tuple[float, float, float]:
    """The chances of a row with no Hero and of a set that stands, and the latter times its rank."""
    row = hand.row + 1
    without_heroes = rows = 1.0
    for drawn in range(row):
        without_heroes *= numbers - drawn
        rows *= unseen - drawn
    above = 0
    for index in range(hand.row):
        above |= 1 << byte(hand.cards, index)
    sets, set_ranks = _ORDERED_DRAWS[byte(hand.unseen, HERO), row], 0.0
    for rank in range(1, 8):
        ways = _ORDERED_DRAWS[byte(hand.unseen, rank), row] * (1 - (above >> rank & 1))
        sets += ways
        set_ranks += ways * rank
    return without_heroes / rows, sets / rows, set_ranks / rows


@inlined
def _pairs(hand: PackedHand, numbers: int) -> tuple[float, float, float]:
    """The chance that no number card burns, how many do, and their sum, with replacement."""
    share = 1 / max(numbers, 1)
    unseen_numbers = hand.unseen & ~0xFF
    unburned, pairs, paired_ranks = 1.0, 0, 0
    for index in range(hand.row + 1):
        left, right = byte(hand.cards << 8, index), byte(hand.cards, index)
        on_left = byte(unseen_numbers, left)
        on_right = byte(unseen_numbers, right) * (left != right)
        unburned *= 1 - (on_left + on_right) * share
        pairs += on_left + on_right
        paired_ranks += on_left * left + on_right * right
    return unburned, pairs * share, paired_ranks * share
