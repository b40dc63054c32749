"""A table: the game on offer, and the stakes and buy-ins that it takes."""

import math
from fractions import Fraction
from functools import cache
from itertools import count

from msgspec import Struct
from msgspec.structs import replace

from service.domain.game.largest_payout import best_tower
from service.domain.game.tower import Rules, Terms, build

# From the par sheets of the shipped games. Their stored events do not have this figure.
_SHIPPED_VOLATILITY = {
    Terms(Rules.CLASSIC, 10): 0.98,
    Terms(Rules.CLASSIC, 9): 1.16,
    Terms(Rules.CLASSIC, 8): 1.49,
    Terms(Rules.TAVERN, 8): 0.94,
}


class BestReturn(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A bracket around the return to a best player, as fractions of the stake.

    `command` reproduces the figures, and so says which game they belong to. `volatility` is the
    standard deviation of a payout, in stakes.
    """

    low: float
    high: float
    command: str
    volatility: float | None = None


class Table(Struct, frozen=True, kw_only=True):
    id: str
    name: str
    rules: Rules
    copies: int
    heroes: int
    par: int
    min_stake: int
    max_stake: int
    min_buy_in: int
    max_buy_in: int
    best_return: BestReturn | None = None
    allow_player_edge: bool = False
    show_odds: bool = True

    @property
    def terms(self) -> Terms:
        return Terms(self.rules, self.copies, self.heroes, self.par)

    @property
    def player_edge(self) -> bool:
        """Whether a best player may win in the long run. An unknown return counts as one."""
        return self.best_return is None or self.best_return.high >= 1

    @property
    def volatility(self) -> float | None:
        """The stated volatility, or else that of a shipped game, scaled to this table's par."""
        if self.best_return and self.best_return.volatility:
            return self.best_return.volatility
        game = Terms(self.rules, self.copies, self.heroes)
        known = _SHIPPED_VOLATILITY.get(game)
        return known and round(known * game.par / self.par, 2)

    @property
    def least_stake(self) -> int:
        """The least stake that rounds fairly. Only an old table's can be above `min_stake`."""
        return next(stake for stake in count(self.min_stake, self.min_stake) if self.is_fair(stake))

    def rounding(self, stake: int) -> Fraction:
        """The largest share of this stake that a payout loses by being rounded down."""
        return Fraction(self.par - math.gcd(stake, self.par), self.par * stake)

    def is_fair(self, stake: int) -> bool:
        """Whether rounding takes at most a tenth of this stake, and so of its multiples too."""
        return 10 * (self.par - math.gcd(stake, self.par)) <= self.par * stake

    def largest_payout(self, stake: int) -> int:
        """The most that this stake can be paid: by the best tower, or by a void."""
        return max(_most_points(self.terms) * stake // self.par, stake)

    def return_at(self, stake: int) -> BestReturn | None:
        """The return to a best player with this stake. Its low end allows for rounding."""
        if self.best_return is None or not (lost := self.rounding(stake)):
            return self.best_return
        low = math.floor((self.best_return.low - lost) * 10_000) / 10_000
        return replace(self.best_return, low=max(low, 0))


@cache
def _most_points(terms: Terms) -> int:
    return build(terms, terms.par, best_tower(terms))[-1].points


def odds_command(terms: Terms) -> str:
    """The command line that prints the par sheet for these terms."""
    deck = f"--copies {terms.copies} --heroes {terms.heroes}"
    return f"fortunes-tower odds --rules {terms.rules} {deck} --par {terms.par}"
