"""The upper control limit on a table's return: its ceiling, plus what luck can add at this volume.

The limit holds at every moment at once, for any mix of stakes, and however rare and large the
jackpots are. It needs only sums, so shards can be counted apart and added up.
"""

from collections.abc import Sequence
from math import log, log1p

from msgspec import Struct

from service.domain.odds.alarms import FALSE_ALARM_CHANCE

# The values of the wager w that `control_limit` tries: enough for any stakes and volume.
_WAGERS = [2 ** (-step / 2) for step in range(128)]


class Volume(Struct, frozen=True, array_like=True):
    """Sums over settled hands, and the time of the latest."""

    hands: int = 0
    stakes: int = 0
    payouts: int = 0
    squared_stakes: int = 0
    squared_payouts: int = 0
    products: int = 0
    largest_stake: int = 0
    latest: str = ""

    @classmethod
    def of_hand(cls, stake: int, payout: int, at: str) -> "Volume":
        return cls(1, stake, payout, stake * stake, payout * payout, stake * payout, stake, at)

    def __add__(self, other: "Volume") -> "Volume":
        return Volume(
            self.hands + other.hands,
            self.stakes + other.stakes,
            self.payouts + other.payouts,
            self.squared_stakes + other.squared_stakes,
            self.squared_payouts + other.squared_payouts,
            self.products + other.products,
            max(self.largest_stake, other.largest_stake),
            max(self.latest, other.latest),
        )


def control_limit(
    volume: Volume,
    ceiling: float,
    chance: float = FALSE_ALARM_CHANCE,
    wagers: Sequence[float] = _WAGERS,
) -> float:
    """The return that fair cards pass only with this `chance`. `volume` is not empty.

    A hand's excess, x = payout - ceiling * stake, averages 0 at most and is never below -worst. For
    a wager w under 1 / worst, exp(w x - penalty x^2) <= 1 + w x (Fan, Grama and Liu), so the
    product of these over all hands is at most a supermartingale, and Ville's inequality applies.
    """
    worst, evidence = ceiling * volume.largest_stake, log(len(wagers) / chance)
    squares = (
        volume.squared_payouts - 2 * ceiling * volume.products + ceiling**2 * volume.squared_stakes
    )
    excess = min(
        (evidence + (-log1p(-wager * worst) - wager * worst) / worst**2 * squares) / wager
        for wager in wagers
        if wager * worst < 1
    )
    return ceiling + excess / volume.stakes
