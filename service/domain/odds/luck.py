"""Tests of a player's luck, good and bad, that skill cannot move and may be read after every hand.

Each row is scored against its exact mean, given the cards seen before it was dealt. Imaginary
gamblers bet on those scores at fair odds: seven on good luck, seven on bad. However the player
plays, fair cards make each side's wealth a martingale, which by Ville's inequality ever reaches x
times the money put in with a chance of 1/x at most.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import repeat
from operator import add, mul, truediv

from msgspec import Struct

from service.domain.game.tower import Row, Terms
from service.domain.odds.alarms import FALSE_ALARM_CHANCE, AlarmKind
from service.domain.odds.scores import Scores, score_rows

# A row multiplies a gambler's wealth by (cushion + score) / (cushion + mean score). A thin cushion
# catches blatant luck at once; a thick one catches slight luck in the end. The tests are in the
# order of `Scores`.
_TESTS = {
    AlarmKind.FALLS: ((0.02, 1.0, 4.0), "{:,.0f} rows stood"),
    AlarmKind.CARDS: ((1.0, 30.0), "the rows were dealt {:,.0f} points"),
    AlarmKind.SETS: ((0.1, 1.0), "{:,.0f} sets were dealt"),
    AlarmKind.UNLUCKY_FALLS: ((0.02, 0.4, 2.0), "{:,.0f} rows fell"),
    AlarmKind.UNLUCKY_CARDS: ((1.0, 30.0), "the cards were {:,.0f} points short of all 7s"),
    AlarmKind.UNLUCKY_SETS: ((0.02, 1.0), "{:,.0f} rows were no set"),
}
_KINDS = list(_TESTS)
_GAMBLERS = [(test, cushion) for test, kind in enumerate(_KINDS) for cushion in _TESTS[kind][0]]
ALARM_WEALTH = len(_GAMBLERS) / 2 / FALSE_ALARM_CHANCE
_HALF_STAKED_BY = 1000
_STREAK_GAIN = 10


class Streak(Struct, frozen=True, array_like=True, gc=False):
    """The latest hands through which some gambler was well ahead, and the sums of their scores."""

    hands: int = 0
    scored: tuple[float, ...] = (0,) * len(_TESTS)
    expected: tuple[float, ...] = (0,) * len(_TESTS)


class Luck(Struct, frozen=True, array_like=True, gc=False):
    """All that the tests remember of one player."""

    hands: int = 0
    wealth: tuple[float, ...] = (0,) * len(_GAMBLERS)
    streak: Streak | None = None


def observe(luck: Luck, terms: Terms, rows: Sequence[Row]) -> tuple[Luck, dict[AlarmKind, str]]:
    """Count a finished hand. Each test that it sets off gives its evidence, and starts afresh."""
    # Each gambler gets new money every hand, 1 in all, so that a long honest past hides nothing.
    hands, scored = luck.hands + 1, score_rows(terms, rows)
    given = hands / (hands + _HALF_STAKED_BY)
    growing: Iterable[float]
    growing = map(add, luck.wealth, repeat(given - luck.hands / (luck.hands + _HALF_STAKED_BY)))
    for scores, means in scored:
        growing = map(mul, growing, map(truediv, _cushioned(scores), _cushioned(means)))
    wealth = tuple(growing)
    if max(wealth) < _STREAK_GAIN * given:
        return Luck(hands, wealth), {}

    streak = _longer(luck.streak or Streak(), scored)
    held = [(test, each) for (test, _), each in zip(_GAMBLERS, wealth, strict=True)]
    set_off = sorted({test for test, each in held if each >= ALARM_WEALTH})
    wealth = tuple(0 if test in set_off else each for test, each in held)
    return Luck(hands, wealth, streak), {_KINDS[test]: _evidence(test, streak) for test in set_off}


@lru_cache(maxsize=1 << 14)
def _cushioned(scores: Scores) -> tuple[float, ...]:
    return tuple([cushion + scores[test] for test, cushion in _GAMBLERS])


def _longer(streak: Streak, rows: list[tuple[Scores, Scores]]) -> Streak:
    scored, expected = streak.scored, streak.expected
    for scores, means in rows:
        scored, expected = tuple(map(add, scored, scores)), tuple(map(add, expected, means))
    return Streak(streak.hands + 1, scored, expected)


def _evidence(test: int, streak: Streak) -> str:
    scored = _TESTS[_KINDS[test]][1].format(streak.scored[test])
    return f"In {streak.hands:,} hands {scored}; fair cards average {streak.expected[test]:,.1f}."
