"""Tests of a player's luck that skill cannot move, and that may be read after every hand.

Each row is scored against its exact mean, given the cards seen before it was dealt. Imaginary
gamblers back the player's luck at those fair odds. However the player plays, fair cards make their
wealth a martingale, which by Ville's inequality ever reaches x with a chance of 1/x at most.
"""

from collections.abc import Iterator, Sequence
from math import perm

from msgspec import Struct

from service.domain.game.cards import Cards
from service.domain.game.tower import Row, Rules, Terms
from service.domain.odds.alarms import FALSE_ALARM_CHANCE, AlarmKind
from service.domain.odds.next_row import odds_under, reveal, unseen_cards

# A row multiplies a gambler's wealth by (cushion + score) / (cushion + mean score). A thin cushion
# catches blatant luck at once; a thick one catches slight luck in the end.
_GAMBLERS = (
    (AlarmKind.FALLS, 0.02),
    (AlarmKind.FALLS, 1.0),
    (AlarmKind.FALLS, 4.0),
    (AlarmKind.CARDS, 1.0),
    (AlarmKind.CARDS, 30.0),
    (AlarmKind.SETS, 0.1),
    (AlarmKind.SETS, 1.0),
)
ALARM_WEALTH = len(_GAMBLERS) / FALSE_ALARM_CHANCE
_HALF_STAKED_BY = 1000
_SCORED = {
    AlarmKind.FALLS: "{:,.0f} rows stood",
    AlarmKind.CARDS: "the rows were dealt {:,.0f} points",
    AlarmKind.SETS: "{:,.0f} sets were dealt",
}

_Scores = dict[AlarmKind, list[tuple[int, float]]]
"""For each test, every row's score and the mean that it should have."""


class Streak(Struct, frozen=True, array_like=True):
    """One gambler's wealth, and the hands since it last had next to nothing."""

    wealth: float = 0
    hands: int = 0
    scored: int = 0
    expected: float = 0


class Luck(Struct, frozen=True, array_like=True):
    """All that the tests remember of one player."""

    hands: int = 0
    streaks: tuple[Streak, ...] = (Streak(),) * len(_GAMBLERS)


def observe(luck: Luck, terms: Terms, rows: Sequence[Row]) -> tuple[Luck, dict[AlarmKind, str]]:
    """Count a finished hand. Each test that it sets off gives its evidence, and starts afresh."""
    scores, allowance = score_rows(terms, rows), _allowance(luck.hands)
    streaks = [
        _gamble(streak, allowance, cushion, scores[kind])
        for (kind, cushion), streak in zip(_GAMBLERS, luck.streaks, strict=True)
    ]
    kinds = [kind for kind, _ in _GAMBLERS]
    alarms = {
        kind: _evidence(kind, streak)
        for kind, streak in zip(kinds, streaks, strict=True)
        if streak.wealth >= ALARM_WEALTH
    }
    if alarms:
        streaks = [Streak() if k in alarms else s for k, s in zip(kinds, streaks, strict=True)]
    return Luck(luck.hands + 1, tuple(streaks)), alarms


def score_rows(terms: Terms, rows: Sequence[Row]) -> _Scores:
    """Whether each row stood, its points as dealt (before any burn), and whether it was a set."""
    scores: _Scores = {kind: [] for kind in _SCORED}
    unseen, has_gate = unseen_cards(terms, ()), True
    for above, row in zip((None, *rows), rows, strict=False):
        if above:
            odds = odds_under(above.cards, unseen, has_gate)
            scores[AlarmKind.FALLS].append((not row.fell, 1 - odds.falls / odds.deals))
        carried = above.multiplier if above and terms.rules is Rules.CLASSIC else 1
        for kind, score in _score_dealt(row.dealt, unseen, carried):
            scores[kind].append(score)
        reveal(unseen, row)
        has_gate = has_gate and row.gate_at is None
    return scores


def _score_dealt(
    dealt: Cards, unseen: list[int], carried: int
) -> Iterator[tuple[AlarmKind, tuple[int, float]]]:
    width, cards = len(dealt), sum(unseen)
    sets = set_ranks = ranks = 0
    for rank, held in enumerate(unseen):
        ways = perm(held, width)
        sets += ways
        set_ranks += ways * rank
        ranks += held * rank
    deals, is_set = perm(cards, width), dealt.count(dealt[0]) == width
    mean = width * (carried * ranks / cards + (width - carried) * set_ranks / deals)
    yield AlarmKind.CARDS, (sum(dealt) * (width if is_set else carried), mean)
    yield AlarmKind.SETS, (is_set, sets / deals)


def _allowance(hands: int) -> float:
    """New money for each hand, 1 in all, so that a long honest past cannot hide a change."""
    return _HALF_STAKED_BY / ((hands + _HALF_STAKED_BY) * (hands + _HALF_STAKED_BY + 1))


def _gamble(
    streak: Streak, allowance: float, cushion: float, scores: list[tuple[int, float]]
) -> Streak:
    wealth, scored, expected = streak.wealth + allowance, streak.scored, streak.expected
    for score, mean in scores:
        wealth *= (cushion + score) / (cushion + mean)
        scored += score
        expected += mean
    if wealth < allowance:
        return Streak(wealth)
    return Streak(wealth, streak.hands + 1, scored, expected)


def _evidence(kind: AlarmKind, streak: Streak) -> str:
    scored = _SCORED[kind].format(streak.scored)
    return f"In {streak.hands:,} hands {scored}; fair cards average {streak.expected:,.1f}."
