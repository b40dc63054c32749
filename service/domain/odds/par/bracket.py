"""Brackets the points that a best player averages.

The low end is a learned stopping rule, scored on hands that it never saw. The high end adds the
most that any strategy could gain on that rule, by the martingale dual of optimal stopping.
"""

import math
from statistics import NormalDist

import numpy as np
from msgspec import Struct

from service.domain.game.tower import FIRST_ROW
from service.domain.odds.par import trials
from service.domain.odds.par.rule import FEATURES, Rule, blank_rule
from service.domain.odds.par.simulator import Simulator
from service.domain.odds.par.trials import Counts

CONFIDENCE = 0.99
STANDARD_ERRORS = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)

_LESSON_HANDS = 60_000
_PILOT_HANDS = 400_000
_FEWEST_HANDS = 30_000_000
_MOST_ROWS = 360_000_000
_REGRET_HANDS = 12_000


class Play(Struct, frozen=True):
    """Hands played by a rule: how many ended on each number of points, and stood at each row."""

    points: Counts
    stood: Counts
    jackpots: int

    @property
    def hands(self) -> int:
        return int(self.points.sum())

    @property
    def mean(self) -> float:
        return float(np.average(np.arange(len(self.points)), weights=self.points))

    @property
    def deviation(self) -> float:
        squares = (np.arange(len(self.points)) - self.mean) ** 2
        return math.sqrt(np.average(squares, weights=self.points))


class Bracket(Struct, frozen=True):
    """Bounds on the best return, in points a hand, with the sampling error included."""

    low: float
    high: float
    play: Play


def learn(simulator: Simulator, last_row: int) -> Rule:
    """Fit the worth of dealing by least squares, from the last choice back to the first."""
    rule = blank_rule()
    for row in range(last_row - 1, FIRST_ROW - 1, -1):
        squares, products = np.zeros((2, FEATURES, FEATURES)), np.zeros((2, FEATURES))
        batches = simulator.run(f"Learning row {row}", _LESSON_HANDS, trials.lessons, rule, row)
        for seen, dealing, gate_spent in batches:
            for state, chosen in enumerate((~gate_spent, gate_spent)):
                squares[state] += np.einsum("hf,hg->fg", seen[chosen], seen[chosen])
                products[state] += np.einsum("hf,h->f", seen[chosen], dealing[chosen])
        for state in range(2):
            rule[row, state] = np.linalg.lstsq(squares[state], products[state], rcond=1e-12)[0]
    return rule


def bracket(simulator: Simulator, rule: Rule, margin: float) -> Bracket:
    """Bound the best return, from any rule. The sample aims at an error of `margin` points."""
    pilot = _play(simulator, "Sizing the sample", _PILOT_HANDS, rule)
    needed = (STANDARD_ERRORS * pilot.deviation / margin) ** 2
    affordable = _MOST_ROWS * pilot.hands / pilot.stood.sum()
    play = _play(simulator, "Playing the rule", min(max(needed, _FEWEST_HANDS), affordable), rule)
    regrets = np.concatenate(
        list(simulator.run("Bounding better play", _REGRET_HANDS, trials.regrets, rule))
    )
    play_error = play.deviation / math.sqrt(play.hands)
    both_errors = math.hypot(play_error, regrets.std() / math.sqrt(len(regrets)))
    return Bracket(
        low=play.mean - STANDARD_ERRORS * play_error,
        high=play.mean + float(regrets.mean()) + STANDARD_ERRORS * both_errors,
        play=play,
    )


def _play(simulator: Simulator, stage: str, hands: float, rule: Rule) -> Play:
    points, stood, jackpots = zip(
        *simulator.run(stage, hands, trials.follow_rule, rule), strict=True
    )
    return Play(np.sum(points, axis=0), np.sum(stood, axis=0), sum(jackpots))
