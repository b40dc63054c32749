"""The one test of the house's conduct: whether trials of known chance are hits too often.

Imaginary gamblers bet on each trial at fair odds. Fair play makes a gambler's wealth a martingale,
which by Ville's inequality ever grows x-fold with a chance of 1/x at most, however long play goes
on and however often anyone looks. The test needs only sums, so shards can be counted apart.

Most gamblers bet alike on all trials. A house could offset the hands that it picks with opposite
ones in accounts of its own, so the *followers* bet more on a player whose earlier trials were hits,
and little on the others.
"""

from functools import lru_cache
from math import exp, expm1, floor, log1p
from operator import add

from msgspec import Struct

LEAST_PROBABILITY = 1e-300

_BOLDNESS = [2.0**step for step in range(-7, 4)]
_FOLLOWERS_BOLDNESS = 3
_FOLLOWERS = 3
_GAMBLERS = len(_BOLDNESS) + _FOLLOWERS
_LEAST_SUSPICION, _MOST_SUSPICION = -4.0, 20.0  # so that a long past cannot hide a change
_UNIT = 1e-6


class Trials(Struct, frozen=True, array_like=True):
    """Sums over `count` trials, of which so many were `hits`."""

    count: int = 0
    hits: int = 0
    expected: float = 0.0  # the sum of their chances
    # The logarithm of each follower's wealth, in whole `_UNIT`s so that sums are exact.
    followed: tuple[int, ...] = (0,) * _FOLLOWERS

    def __add__(self, other: "Trials") -> "Trials":
        return Trials(
            self.count + other.count,
            self.hits + other.hits,
            self.expected + other.expected,
            tuple(map(add, self.followed, other.followed)),
        )

    @property
    def probability(self) -> float:
        """A bound on the chance that fair play ever makes one of the gamblers so rich."""
        richest = max(self._evidence, self._followed_evidence, 0)
        return min(max(_GAMBLERS * exp(-richest), LEAST_PROBABILITY), 1)

    @property
    def is_clustered(self) -> bool:
        """Whether the evidence lies in who had the hits, rather than in how many there were."""
        return self._followed_evidence > self._evidence

    @property
    def _evidence(self) -> float:
        """A lower bound on the log wealth of the richest gambler who bets alike on all."""
        chance = self.expected / self.count if self.count else 0  # the mean will do: log is concave
        return max(_log_gain(boldness, self.count, self.hits, chance) for boldness in _BOLDNESS)

    @property
    def _followed_evidence(self) -> float:
        return max(self.followed) * _UNIT


@lru_cache(maxsize=4096)
def one_trial(hit: bool, chance: float, suspicion: float) -> tuple[Trials, float]:
    """A player's trial, and the `suspicion` with which to meet their next one.

    The suspicion is the logarithm of the odds, from their past, that their hands are being picked.
    """
    if not 0 < chance < 1:
        return Trials(), suspicion
    log_gain = _log_gain(_FOLLOWERS_BOLDNESS, 1, hit, chance)
    followed = tuple(floor(log1p(s * expm1(log_gain)) / _UNIT) for s in _stakes(exp(suspicion)))
    suspicion = min(max(suspicion + log_gain, _LEAST_SUSPICION), _MOST_SUSPICION)
    return Trials(1, int(hit), chance, followed), round(suspicion, 2)


def _stakes(odds: float) -> tuple[float, float, float]:
    """The share of its wealth that each follower bets on a player whose past gives these odds.

    The first bets on anyone with too many hits. The others expect few such players among many.
    """
    return max(1 - 1 / odds, 0), odds / (odds + 30), odds / (odds + 1000)


def _log_gain(boldness: float, count: int, hits: int, chance: float) -> float:
    return boldness * hits - count * log1p(chance * expm1(boldness))
