"""The compiled loops. Each plays one batch of hands from its own random stream."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from service.domain.game.tower import FIRST_ROW, LAST_ROW, TOWER_CARDS
from service.domain.odds.par.kernel import (
    Deck,
    Game,
    PackedHand,
    compiled,
    deal_at_random,
    inlined,
    is_over,
    new_hand,
)
from service.domain.odds.par.rule import FEATURES, Rule, features, worth, worth_of_dealing

Counts = NDArray[np.int64]
Reals = NDArray[np.float64]

POINTS_BOUND = 7 * TOWER_CARDS * LAST_ROW + 1
_LESSON_TRIES = 32
_FEWEST_TRIES = 100
_MOST_TRIES = 50_000


@compiled
def lessons(
    game: Game, deck: Deck, random: Generator, hands: int, rule: Rule, row: int
) -> tuple[Reals, Reals, NDArray[np.bool_]]:
    """Hands that stand at `row`: their features, what dealing is worth, and who spent the Gate."""
    seen, dealing = np.empty((hands, FEATURES)), np.empty(hands)
    gate_spent = np.empty(hands, np.bool_)
    for index in range(hands):
        hand = new_hand(game)
        while hand.row < row or hand.fell:
            hand = deal_at_random(game, new_hand(game) if hand.fell else hand, deck, random)
        for column, feature in enumerate(features(game, hand)):
            seen[index, column] = feature
        dealing[index] = _mean_worth(game, deck, random, _LESSON_TRIES, rule, hand)
        gate_spent[index] = hand.gate_spent
    return seen, dealing, gate_spent


@compiled
def follow_rule(
    game: Game, deck: Deck, random: Generator, hands: int, rule: Rule
) -> tuple[Counts, Counts, int]:
    """How many hands ended with each number of points, how many stood at each row, and jackpots."""
    points, stood, jackpots = np.zeros(POINTS_BOUND, np.int64), np.zeros(LAST_ROW + 1, np.int64), 0
    for _ in range(hands):
        hand = new_hand(game)
        while hand.row < FIRST_ROW or worth(game, rule, hand) > hand.points:
            hand = deal_at_random(game, hand, deck, random)
            stood[hand.row] += not hand.fell
        points[hand.points] += 1
        jackpots += hand.row == game.last_row and not hand.gate_spent
    return points, stood, jackpots


@compiled
def regrets(game: Game, deck: Deck, random: Generator, hands: int, rule: Rule) -> Reals:
    """For each hand, by how much a player who foresees the cards, at a price, beats the rule.

    The price of a row is its worth less the mean worth of others dealt in its place. That averages
    nothing for anyone who cannot foresee, so no real strategy beats the rule by more.
    """
    regret = np.empty(hands)
    for index in range(hands):
        hand = deal_at_random(game, new_hand(game), deck, random)
        price, foreseen, ruled, stopped, closest_call = 0.0, -np.inf, 0.0, False, np.inf
        while not is_over(game, hand):
            dealing = worth_of_dealing(game, rule, hand)
            foreseen = max(foreseen, hand.points - price)
            if not stopped and dealing <= hand.points:
                ruled, stopped = hand.points - price, True
            closest_call = min(closest_call, abs(dealing - hand.points))
            price -= _mean_worth(game, deck, random, _tries(dealing, closest_call), rule, hand)
            hand = deal_at_random(game, hand, deck, random)
            price += worth(game, rule, hand)
        last = hand.points - price
        regret[index] = max(foreseen, last) - (ruled if stopped else last)
    return regret


@inlined
def _tries(dealing: float, closest_call: float) -> int:
    """How many rows to sample for a price. Noise matters most where the choice is close."""
    bearable_noise = (closest_call + 0.5) / 4
    return int(min(_FEWEST_TRIES + (dealing / bearable_noise) ** 2, _MOST_TRIES))


@compiled
def towers(
    game: Game, deck: Deck, random: Generator, hands: int
) -> tuple[Counts, NDArray[np.bool_], NDArray[np.bool_]]:
    """Hands dealt to their end. For each row: its points, if it stood, and if the Gate was kept."""
    shape = (hands, LAST_ROW + 1)
    points = np.zeros(shape, np.int64)
    stood, gate_kept = np.zeros(shape, np.bool_), np.zeros(shape, np.bool_)
    for index in range(hands):
        hand = new_hand(game)
        while not is_over(game, hand):
            hand = deal_at_random(game, hand, deck, random)
            points[index, hand.row] = hand.points
            stood[index, hand.row] = not hand.fell
            gate_kept[index, hand.row] = not hand.gate_spent
    return points, stood, gate_kept


@inlined
def _mean_worth(
    game: Game, deck: Deck, random: Generator, tries: int, rule: Rule, hand: PackedHand
) -> float:
    total = 0.0
    for _ in range(tries):
        total += worth(game, rule, deal_at_random(game, hand, deck, random))
    return total / tries
