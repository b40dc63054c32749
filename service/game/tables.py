"""A table: the game on offer, and the stakes and buy-ins that it takes."""

from msgspec import Struct

from service.game.tower import Rules, Terms


class BestReturn(Struct, frozen=True):
    """A bracket round the return to a best player, as fractions of the stake."""

    low: float
    high: float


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
