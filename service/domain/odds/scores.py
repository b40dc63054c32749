"""A hand's scores, beside their exact means given the cards seen before each row was dealt.

Gamblers bet on each score at fair odds: a row multiplies a gambler's wealth by
(cushion + score) / (cushion + mean). A thin cushion catches blatant luck at once, and a thick one
catches slight luck in the end.

`verify` scores every hand, so this is written for speed. All that a row adds to the sums is cached
as a vector packed into one integer, and adding two integers adds their vectors.
"""

import struct
from collections.abc import Sequence
from functools import lru_cache
from math import log, perm

from service.domain.game.cards import HERO, RANKS, Cards
from service.domain.game.tower import Row, Rules, Terms
from service.domain.odds.alarms import AlarmKind
from service.domain.odds.next_row import odds_under

CUSHIONS = {
    AlarmKind.FALLS: (0.02, 1.0, 4.0),  # scores 1 for a row that stands
    AlarmKind.CARDS: (1.0, 30.0),  # the row's points as dealt, before any burn
    AlarmKind.SETS: (0.1, 1.0),  # 1 for a set
    AlarmKind.UNLUCKY_FALLS: (0.02, 0.4, 2.0),  # 1 for a row that falls
    AlarmKind.UNLUCKY_CARDS: (1.0, 30.0),  # how far its cards are below all 7s
    AlarmKind.UNLUCKY_SETS: (0.02, 1.0),  # 1 for a row that is no set
}
TESTS = list(CUSHIONS)
GAMBLERS = [(test, cushion) for test, cushions in CUSHIONS.items() for cushion in cushions]

UNIT = 2.0**-28
Scores = tuple[int, ...]
"""In UNITs: the logarithm of each gambler's gain, then each test's score, then each test's mean."""

_SCORED, _EXPECTED = len(GAMBLERS), len(GAMBLERS) + len(TESTS)
_LENGTH = _EXPECTED + len(TESTS)
_SIGN_BITS = sum(1 << 64 * place + 63 for place in range(_LENGTH))
_unpack = struct.Struct(f"<{_LENGTH}q").unpack
_HIGHEST = max(RANKS)
_CARDS = (HERO, *RANKS)
# Counts of cards are packed too, a byte for each kind of card.
_ONE = [1 << 8 * card for card in _CARDS].__getitem__
_ONE_OF_EACH_RANK = sum(map(_ONE, RANKS))


def score_hand(terms: Terms, rows: Sequence[Row]) -> Scores:
    unseen, classic = terms.heroes + terms.copies * _ONE_OF_EACH_RANK, terms.rules is Rules.CLASSIC
    left = terms.heroes + terms.copies * len(RANKS)
    above: Cards = ()
    total, touched, carried, has_gate = _SIGN_BITS, 0, 1, True
    for row in rows:
        counted, scores, mask = _as_dealt(row.dealt, carried)
        total += scores + _dealt_means(unseen, row.row, carried)
        if above:  # row 2 cannot fall
            stands, falls = _falls(above, unseen & touched, left, has_gate)
            total += falls if row.burned and row.fell else stands
        above, unseen, left, touched = row.cards, unseen - counted, left - row.row, mask
        if row.gate_at is not None:
            unseen, left, has_gate = unseen - _ONE(above[row.gate_at]), left - 1, False
            touched = _mask(above)
        if classic:
            carried = row.multiplier
    return _unpack((total ^ _SIGN_BITS).to_bytes(8 * _LENGTH, "little"))


def sums_of(scores: Scores, test: AlarmKind) -> tuple[float, float]:
    """What was scored in one test, and what fair cards average."""
    place = TESTS.index(test)
    return scores[_SCORED + place] * UNIT, scores[_EXPECTED + place] * UNIT


@lru_cache(maxsize=1 << 14)
def _as_dealt(dealt: Cards, carried: int) -> tuple[int, int, int]:
    """A row's packed cards, its packed scores in all tests but those of falls, and its `_mask`."""
    width, is_set = len(dealt), dealt.count(dealt[0]) == len(dealt)
    scores = (
        _scored(AlarmKind.CARDS, sum(dealt) * (width if is_set else carried))
        + _scored(AlarmKind.UNLUCKY_CARDS, _HIGHEST * width - sum(dealt))
        + _scored(AlarmKind.SETS, is_set)
        + _scored(AlarmKind.UNLUCKY_SETS, not is_set)
    )
    return sum(map(_ONE, dealt)), scores, _mask(dealt)


@lru_cache(maxsize=1 << 14)
def _dealt_means(unseen: int, width: int, carried: int) -> int:
    counts = unseen.to_bytes(len(_CARDS), "little")
    cards, deals = sum(counts), perm(sum(counts), width)
    sets = [perm(held, width) for held in counts]
    rank = sum(card * held for card, held in enumerate(counts)) / cards
    set_rank = sum(card * ways for card, ways in enumerate(sets)) / deals
    return (
        _expected(AlarmKind.CARDS, width * (carried * rank + (width - carried) * set_rank))
        + _expected(AlarmKind.UNLUCKY_CARDS, width * (_HIGHEST - rank))
        + _expected(AlarmKind.SETS, sum(sets) / deals)
        + _expected(AlarmKind.UNLUCKY_SETS, 1 - sum(sets) / deals)
    )


def _mask(cards: Cards) -> int:
    """A mask of the counts on which a fall under these cards depends: theirs, and Heroes'."""
    return 255 * sum(map(_ONE, {HERO, *cards}))


@lru_cache(maxsize=1 << 15)
def _falls(above: Cards, touched: int, left: int, has_gate: bool) -> tuple[int, int]:
    """What the next row adds if it stands, and if it falls.

    Ranks are renumbered in order of appearance, which leaves the odds as they are and lets more
    rows share a cache entry.
    """
    order, counts = list(dict.fromkeys((HERO, *above))), touched.to_bytes(len(_CARDS), "little")
    held = tuple(map(counts.__getitem__, order))
    return _falls_under(tuple(map(order.index, above)), (*held, left - sum(held)), has_gate)


@lru_cache(maxsize=1 << 14)
def _falls_under(above: Cards, unseen: tuple[int, ...], has_gate: bool) -> tuple[int, int]:
    odds = odds_under(above, unseen, has_gate)
    chance, stood, fell = odds.falls / odds.deals, AlarmKind.FALLS, AlarmKind.UNLUCKY_FALLS
    means = _expected(stood, 1 - chance) + _expected(fell, chance)
    if_it_stands = _scored(stood, 1) + _scored(fell, 0)
    if_it_falls = _scored(stood, 0) + _scored(fell, 1)
    return means + if_it_stands, means + if_it_falls


@lru_cache(maxsize=1024)
def _scored(test: AlarmKind, score: int) -> int:
    return _gains(test, score) + _packed(_SCORED + TESTS.index(test), score)


@lru_cache(maxsize=4096)
def _expected(test: AlarmKind, mean: float) -> int:
    return _packed(_EXPECTED + TESTS.index(test), mean) - _gains(test, mean)


def _gains(test: AlarmKind, value: float) -> int:
    return sum(
        _packed(place, log(cushion + value))
        for place, (bets_on, cushion) in enumerate(GAMBLERS)
        if bets_on is test
    )


def _packed(place: int, value: float) -> int:
    return round(value / UNIT) << 64 * place
