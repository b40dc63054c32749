"""Tests of a player's luck, good and bad. Skill cannot move them, and they hold after every hand.

Each row is scored against its exact mean, given the cards seen before it was dealt. Imaginary
gamblers bet on those scores at fair odds: seven on good luck, seven on bad. However the player
plays, fair cards make each side's wealth a martingale, which by Ville's inequality ever reaches x
times the money put in with a chance of 1/x at most.
"""

from collections.abc import Sequence
from itertools import repeat
from math import exp
from operator import add, mul

from msgspec import Struct

from service.domain.game.tower import Row, Terms
from service.domain.odds.alarms import FALSE_ALARM_CHANCE, AlarmKind
from service.domain.odds.scores import GAMBLERS, TESTS, UNIT, Scores, score_hand, sums_of

ALARM_WEALTH = len(GAMBLERS) / 2 / FALSE_ALARM_CHANCE
_HALF_STAKED_BY = 1000
_STREAK_GAIN = 10
_GAIN_OF_A_UNIT = repeat(exp(UNIT))
_SCORED = {
    AlarmKind.FALLS: "{:,.0f} rows stood",
    AlarmKind.CARDS: "the rows were dealt {:,.0f} points",
    AlarmKind.SETS: "{:,.0f} sets were dealt",
    AlarmKind.UNLUCKY_FALLS: "{:,.0f} rows fell",
    AlarmKind.UNLUCKY_CARDS: "the cards were {:,.0f} points short of all 7s",
    AlarmKind.UNLUCKY_SETS: "{:,.0f} rows were no set",
}


class Luck(Struct, frozen=True, array_like=True, gc=False):
    """All that the tests remember of one player."""

    hands: int = 0
    wealth: tuple[float, ...] = (0,) * len(GAMBLERS)  # each gambler's
    streak: int = 0  # for how many hands some gambler has been well ahead
    sums: Scores = ()  # the scores of those hands, which an alarm gives as evidence


def observe(luck: Luck, terms: Terms, rows: Sequence[Row]) -> tuple[Luck, dict[AlarmKind, str]]:
    """Count a finished hand. Each test that it sets off gives its evidence, and starts afresh."""
    # Each gambler is given a little new money every hand, adding up to 1 over all time. So one who
    # lost everything over a long honest past can still detect cheating that starts later.
    hands, scores = luck.hands + 1, score_hand(terms, rows)
    given = hands / (hands + _HALF_STAKED_BY)
    staked = map(add, luck.wealth, repeat(given - luck.hands / (luck.hands + _HALF_STAKED_BY)))
    wealth = tuple(map(mul, staked, map(pow, _GAIN_OF_A_UNIT, scores)))
    if (richest := max(wealth)) < _STREAK_GAIN * given:
        return Luck(hands, wealth), {}

    streak, sums = luck.streak + 1, tuple(map(add, luck.sums, scores)) or scores
    if richest < ALARM_WEALTH:
        return Luck(hands, wealth, streak, sums), {}
    held = [(test, each) for (test, _), each in zip(GAMBLERS, wealth, strict=True)]
    set_off = {test for test, each in held if each >= ALARM_WEALTH}
    wealth = tuple(0 if test in set_off else each for test, each in held)
    alarms = {test: _evidence(test, streak, sums) for test in TESTS if test in set_off}
    return Luck(hands, wealth, streak, sums), alarms


def _evidence(test: AlarmKind, hands: int, sums: Scores) -> str:
    scored, expected = sums_of(sums, test)
    return f"In {hands:,} hands {_SCORED[test].format(scored)}; fair cards average {expected:,.1f}."
