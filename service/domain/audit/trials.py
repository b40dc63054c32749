"""Whether something happens more often than its known chances allow.

The test needs only sums, so shards can be counted apart. It holds at every moment at once.
"""

from math import exp, expm1, log1p

from msgspec import Struct

_BOLDNESS = [2.0**-step for step in range(-2, 8)]
LEAST_PROBABILITY = 1e-300


class Trials(Struct, frozen=True, array_like=True):
    """Of `count` trials, `hits` came about. `expected` is the sum of their chances."""

    count: int = 0
    hits: int = 0
    expected: float = 0

    def __add__(self, other: "Trials") -> "Trials":
        return Trials(
            self.count + other.count, self.hits + other.hits, self.expected + other.expected
        )

    @property
    def probability(self) -> float:
        """A bound on the chance of ever seeing so large an excess.

        For each b, exp(b hits) / (1 + mean chance (e^b - 1))^count is at most a martingale, because
        the logarithm is concave. Ville's inequality applies to each, and their chances add up.
        """
        if self.hits <= self.expected:
            return 1
        chance = self.expected / self.count
        evidence = max(b * self.hits - self.count * log1p(chance * expm1(b)) for b in _BOLDNESS)
        return min(max(len(_BOLDNESS) * exp(-max(evidence, 0)), LEAST_PROBABILITY), 1)
