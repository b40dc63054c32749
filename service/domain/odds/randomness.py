"""Tests that towers are dealt as from a well shuffled deck.

Cards are drawn without replacement, so those of one tower are not independent. Each statistic is
held to its exact mean and variance for the deck.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise, product
from math import erfc, exp, lgamma, log, perm, prod, sqrt

from msgspec import Struct, field

from service.domain.game.cards import Cards, fresh_deck
from service.domain.game.tower import TOWER_CARDS

CONFIDENCE = 0.99
_FEWEST_EXPECTED = 25
_HIGH_CARD = 4

_Pairs = Counter[tuple[int, int]]
_PairScore = Callable[[int, int], float]


class CardCounts(Struct, frozen=True):
    """What the tests count in some towers."""

    towers: int = 0
    places: _Pairs = field(default_factory=Counter)  # by position and card
    neighbours: _Pairs = field(default_factory=Counter)  # pairs of cards dealt in turn
    gates: _Pairs = field(default_factory=Counter)  # pairs of Gates of successive towers

    def __add__(self, other: "CardCounts") -> "CardCounts":
        return CardCounts(
            self.towers + other.towers,
            self.places + other.places,
            self.neighbours + other.neighbours,
            self.gates + other.gates,
        )


class Sample(Struct, frozen=True):
    """Towers from one source and one deck."""

    source: str
    copies: int
    heroes: int
    tally: CardCounts


class Check(Struct, frozen=True):
    name: str
    p_value: float
    passed: bool


class Verdict(Struct, frozen=True):
    """The checks of one sample. A sample of fewer than `fewest_towers` gets none."""

    source: str
    copies: int
    heroes: int
    towers: int
    fewest_towers: int
    checks: list[Check]


class RandomnessReport(Struct, frozen=True):
    """A check fails below `threshold`, so that fair cards pass all of them with `confidence`."""

    passed: bool
    confidence: float
    threshold: float
    samples: list[Verdict]


def tally(towers: Sequence[Cards]) -> CardCounts:
    places: _Pairs = Counter()
    neighbours: _Pairs = Counter()
    columns = list(zip(*towers, strict=True))
    for position, column in enumerate(columns):
        places.update({(position, card): seen for card, seen in Counter(column).items()})
    for earlier, later in pairwise(columns):
        neighbours.update(zip(earlier, later, strict=True))
    return CardCounts(
        len(towers), places, neighbours, Counter(pairwise(cards[0] for cards in towers))
    )


def judge(samples: Iterable[Sample]) -> RandomnessReport:
    tested = [(sample, _p_values(sample)) for sample in samples]
    every_p = [p for _, p_values in tested for p in p_values.values()]
    threshold = (1 - CONFIDENCE) / max(len(every_p), 1)
    verdicts = [
        Verdict(
            sample.source,
            sample.copies,
            sample.heroes,
            sample.tally.towers,
            _fewest_towers(_deck(sample)),
            [Check(name, p, p >= threshold) for name, p in p_values.items()],
        )
        for sample, p_values in tested
    ]
    return RandomnessReport(all(p >= threshold for p in every_p), CONFIDENCE, threshold, verdicts)


def chi_squared_tail(statistic: float, freedom: int) -> float:
    """The chance of a statistic at least this large."""
    if statistic <= 0:
        return 1
    half = statistic / 2
    powers = (step / 2 for step in range(freedom % 2, freedom, 2))
    series = sum(exp(power * log(half) - half - lgamma(power + 1)) for power in powers)
    return series + (erfc(sqrt(half)) if freedom % 2 else 0)


def _deck(sample: Sample) -> Counter[int]:
    return Counter(fresh_deck(sample.copies, sample.heroes))


def _fewest_towers(deck: Counter[int]) -> int:
    return -(-_FEWEST_EXPECTED * deck.total() // min(deck.values()))


def _p_values(sample: Sample) -> dict[str, float]:
    deck, seen = _deck(sample), sample.tally
    if seen.towers < _fewest_towers(deck):
        return {}
    mean = _mean(deck, 1, lambda card: card)

    def together(first: int, second: int) -> float:
        return (first - mean) * (second - mean)

    def run_ends(first: int, second: int) -> float:
        return (first >= _HIGH_CARD) != (second >= _HIGH_CARD)

    gate_deviation = sqrt(seen.gates.total()) * _mean(deck, 1, lambda card: together(card, card))
    return {
        "rank_by_position": _rank_by_position(deck, seen),
        "serial_correlation": _along_towers(deck, seen, together),
        "correlation_between_hands": _both_tails(_total(seen.gates, together) / gate_deviation),
        "runs_of_high_and_low": _along_towers(deck, seen, run_ends),
        "runs_of_one_rank": _along_towers(deck, seen, lambda first, second: first != second),
    }


def _rank_by_position(deck: Counter[int], seen: CardCounts) -> float:
    """Pearson's test at the worst position, allowing for there being 36 to choose from."""
    expected = {card: seen.towers * held / deck.total() for card, held in deck.items()}
    worst = max(
        sum((seen.places[position, card] - due) ** 2 / due for card, due in expected.items())
        for position in range(TOWER_CARDS)
    )
    return min(1.0, TOWER_CARDS * chi_squared_tail(worst, len(deck) - 1))


def _along_towers(deck: Counter[int], seen: CardCounts, score: _PairScore) -> float:
    """Test a score of each card with the next. Two such pairs share two cards, one, or none."""
    pairs = TOWER_CARDS - 1
    mean = pairs * _mean(deck, 2, score)
    square = (
        pairs * _mean(deck, 2, lambda a, b: score(a, b) ** 2)
        + 2 * (pairs - 1) * _mean(deck, 3, lambda a, b, c: score(a, b) * score(b, c))
        + (pairs - 1) * (pairs - 2) * _mean(deck, 4, lambda a, b, c, d: score(a, b) * score(c, d))
    )
    excess = _total(seen.neighbours, score) - seen.towers * mean
    return _both_tails(excess / sqrt(seen.towers * (square - mean**2)))


def _mean(deck: Counter[int], drawn: int, score: Callable[..., float]) -> float:
    """The exact mean score of so many cards, drawn in turn."""
    total = sum(
        score(*cards) * prod(perm(deck[card], cards.count(card)) for card in set(cards))
        for cards in product(deck, repeat=drawn)
    )
    return total / perm(deck.total(), drawn)


def _total(pairs: _Pairs, score: _PairScore) -> float:
    return sum(score(*pair) * seen for pair, seen in sorted(pairs.items()))


def _both_tails(standard_errors: float) -> float:
    return erfc(abs(standard_errors) / sqrt(2))
